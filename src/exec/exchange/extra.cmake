# libduckdb carries Zstandard.
target_include_directories(merganser_exchange SYSTEM PRIVATE ${MERGANSER_DUCKDB_SOURCE}/third_party/zstd/include)
