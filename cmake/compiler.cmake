set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# No build type may define DEBUG: it changes the layout of DuckDB's structs.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_SANITIZE "-Og -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS")

# Programs get -fPIC too, not -fPIE, because GCC shares a precompiled header only between files that agree on it.
add_compile_options(-Wall -Wextra -fPIC -fno-semantic-interposition)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Anything wider is chosen at run time, by Highway.
  add_compile_options(-march=x86-64-v2)
endif()
add_link_options(LINKER:--as-needed)

set(MERGANSER_SANITIZERS "" CACHE STRING "The value of -fsanitize, if any")
if(MERGANSER_SANITIZERS)
  add_compile_options(-fsanitize=${MERGANSER_SANITIZERS} -fno-sanitize-recover=all)
  # Only a file that is included in a unity group gets this warning, for its anonymous namespace.
  add_compile_options(-Wno-subobject-linkage)
  add_link_options(-fsanitize=${MERGANSER_SANITIZERS})
endif()
