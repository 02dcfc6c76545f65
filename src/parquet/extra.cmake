# libduckdb carries Zstandard, and its Parquet headers need one more library's.
foreach(folder zstd/include fastpforlib)
  target_include_directories(merganser_parquet SYSTEM PUBLIC ${MERGANSER_DUCKDB_SOURCE}/third_party/${folder})
endforeach()
