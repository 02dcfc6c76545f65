# libduckdb carries Zstandard, and its Parquet headers need one more library's.
foreach(folder zstd/include fastpforlib miniz)
  target_include_directories(merganser_duck SYSTEM PUBLIC ${MERGANSER_DUCKDB_SOURCE}/third_party/${folder})
endforeach()
# GCC sees an unset size in the header of DuckDB's cache, which sets it a line later.
target_compile_options(merganser_duck PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# The headers of the quantile aggregates and of the JSON reader.
foreach(folder extension/core_functions/include extension/json/include third_party/tdigest third_party/yyjson/include)
  target_include_directories(merganser_duck SYSTEM PRIVATE ${MERGANSER_DUCKDB_SOURCE}/${folder})
endforeach()
