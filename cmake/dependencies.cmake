find_package(Threads REQUIRED)
find_package(hwy REQUIRED CONFIG)
find_package(CLI11 REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(libdeflate REQUIRED CONFIG)
find_package(OpenSSL REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)

find_path(asio_include asio.hpp REQUIRED)
add_library(asio::asio INTERFACE IMPORTED)
target_include_directories(asio::asio INTERFACE ${asio_include})

# These come without a CMake package.
foreach(name gmp gmpxx xxhash)
  find_path(${name}_include ${name}.h REQUIRED)
  find_library(${name}_library ${name} REQUIRED)
  add_library(${name}::${name} UNKNOWN IMPORTED)
  set_target_properties(${name}::${name} PROPERTIES IMPORTED_LOCATION ${${name}_library})
  target_include_directories(${name}::${name} INTERFACE ${${name}_include})
endforeach()

set(MERGANSER_DUCKDB_SOURCE "" CACHE PATH "The source of the same DuckDB version as libduckdb")
if(NOT EXISTS "${MERGANSER_DUCKDB_SOURCE}/src/include/duckdb.hpp")
  message(FATAL_ERROR "MERGANSER_DUCKDB_SOURCE does not name DuckDB's source. ./dev build fetches it and sets this.")
endif()
find_library(DUCKDB_LIBRARY duckdb REQUIRED)
add_library(duckdb::duckdb SHARED IMPORTED)
set_target_properties(duckdb::duckdb PROPERTIES IMPORTED_LOCATION ${DUCKDB_LIBRARY})
foreach(folder
    src/include extension/parquet/include
    third_party/concurrentqueue third_party/fast_float third_party/fmt/include third_party/parquet third_party/re2
    third_party/thrift third_party/utf8proc/include)
  target_include_directories(duckdb::duckdb INTERFACE ${MERGANSER_DUCKDB_SOURCE}/${folder})
endforeach()
target_link_libraries(duckdb::duckdb INTERFACE Threads::Threads)

# Programs find these libraries, and the compiler's own libstdc++ beside them, with no environment set.
cmake_path(GET DUCKDB_LIBRARY PARENT_PATH CMAKE_BUILD_RPATH)
