target_include_directories(parquet_test SYSTEM PRIVATE ${MERGANSER_DUCKDB_SOURCE}/third_party/snappy)
