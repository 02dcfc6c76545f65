# Highway includes these files once for each instruction set, so each must be compiled alone.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/codes.cpp ${CMAKE_CURRENT_LIST_DIR}/runs.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

target_include_directories(merganser_parquet SYSTEM PRIVATE ${MERGANSER_DUCKDB_SOURCE}/third_party/lz4)
