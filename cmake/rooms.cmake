# The precompiled header takes half a minute and 500 MB, so one target makes it for all.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(merganser_precompiled OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/precompiled.cpp)
set_target_properties(merganser_precompiled PROPERTIES UNITY_BUILD OFF)
target_link_libraries(merganser_precompiled PRIVATE duckdb::duckdb)
target_precompile_headers(merganser_precompiled PRIVATE ${CMAKE_CURRENT_LIST_DIR}/precompiled.h)

# merganser_room(FOLDER [DUCKDB] [KERNELS] [USES library...])
#
# Makes a static library of the sources under src/FOLDER, less those of earlier rooms. The room exec/join becomes
# merganser_join. DUCKDB links DuckDB and uses the precompiled header. KERNELS compiles with -O3.
#
# Each file spends seconds on the templates in DuckDB's headers, so the presets turn on CMake's unity build, which
# compiles eight files as one. The private names of a room's files must therefore differ.
function(merganser_room folder)
  cmake_parse_arguments(PARSE_ARGV 1 room "DUCKDB;KERNELS" "" USES)
  cmake_path(GET folder FILENAME name)
  set(target merganser_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(main|mpi/[a-z_]+)\\.cpp$")
  get_property(taken GLOBAL PROPERTY MERGANSER_SOURCES)
  list(REMOVE_ITEM sources ${taken} "")
  set_property(GLOBAL APPEND PROPERTY MERGANSER_SOURCES ${sources})

  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${target} PUBLIC ${room_USES})
  if(room_DUCKDB)
    target_link_libraries(${target} PUBLIC duckdb::duckdb)
    target_precompile_headers(${target} REUSE_FROM merganser_precompiled)
    set_property(GLOBAL APPEND PROPERTY MERGANSER_DUCKDB_ROOMS ${name})
  endif()
  if(room_KERNELS AND CMAKE_BUILD_TYPE STREQUAL Release)
    target_compile_options(${target} PRIVATE -O3)
    # What GCC inlines in a loop should not depend on the files that are compiled with it.
    set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  endif()
endfunction()

# A folder with needs of its own states them in its extra.cmake, which is read once every target exists.
macro(merganser_include_extras)
  file(GLOB_RECURSE extras CONFIGURE_DEPENDS src/extra.cmake)
  if(MERGANSER_BUILD_TESTS)
    file(GLOB_RECURSE test_extras CONFIGURE_DEPENDS tests/extra.cmake)
  endif()
  foreach(extra IN LISTS extras test_extras)
    include(${extra})
  endforeach()
endmacro()
