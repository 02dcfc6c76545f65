# DuckDB's Parquet reader needs one more of its bundled libraries' headers.
target_include_directories(merganser_plan SYSTEM PRIVATE ${MERGANSER_DUCKDB_SOURCE}/third_party/fastpforlib)
