cmake_minimum_required(VERSION 3.29)
project(merganser VERSION 0.1.0 LANGUAGES CXX)

option(MERGANSER_BUILD_TESTS "Build the tests, the fuzzer and the micro-benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/folders.cmake)

# A folder uses only folders above it.
merganser_folder(adapt USES xxhash::xxhash)
merganser_folder(transport USES Threads::Threads ${CMAKE_DL_LIBS})
merganser_folder(protocol USES merganser_adapt)
merganser_folder(duck DUCKDB USES gmpxx::gmpxx gmp::gmp libdeflate::libdeflate_shared)
merganser_folder(keys DUCKDB KERNELS USES merganser_adapt hwy::hwy)
merganser_folder(parquet DUCKDB KERNELS USES merganser_duck merganser_keys)
merganser_folder(hold DUCKDB KERNELS USES merganser_keys)
merganser_folder(join DUCKDB KERNELS USES merganser_hold)
merganser_folder(group DUCKDB KERNELS USES merganser_join)
merganser_folder(exchange DUCKDB USES merganser_group merganser_protocol merganser_transport)
merganser_folder(tables DUCKDB USES merganser_duck xxhash::xxhash nlohmann_json::nlohmann_json)
merganser_folder(plan DUCKDB USES merganser_exchange merganser_parquet merganser_tables)
merganser_folder(segment DUCKDB USES merganser_plan)
merganser_folder(region DUCKDB USES merganser_plan)
merganser_folder(coordinator DUCKDB USES merganser_region merganser_segment)
merganser_folder(client DUCKDB USES merganser_coordinator)
# LINK_ONLY keeps DuckDB's headers from the shell, as they are kept from every other user of the public ones.
merganser_folder(shell USES $<LINK_ONLY:merganser_client> CLI11::CLI11)

file(GLOB main CONFIGURE_DEPENDS src/shell/main.cpp)
if(main)
  add_executable(merganser ${main})
  target_link_libraries(merganser PRIVATE merganser_shell)
endif()

if(MERGANSER_BUILD_TESTS)
  enable_testing()
  include(cmake/tests.cmake)
endif()

merganser_include_extras()
include(cmake/install.cmake)
