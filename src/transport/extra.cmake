# The MPI transport is a module, which launcher.cpp loads from the lib folder when a launcher is present.
find_path(MPI_INCLUDE_DIR mpi.h REQUIRED)
find_library(MPI_LIBRARY mpi REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/mpi/*.cpp)
add_library(merganser_mpi MODULE ${sources} ${CMAKE_CURRENT_LIST_DIR}/mailbox.cpp
  ${CMAKE_CURRENT_LIST_DIR}/resources.cpp)
set_target_properties(merganser_mpi PROPERTIES CXX_VISIBILITY_PRESET hidden UNITY_BUILD OFF)
target_compile_definitions(merganser_mpi PRIVATE MPICH_SKIP_MPICXX)
target_include_directories(merganser_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_include_directories(merganser_mpi SYSTEM PRIVATE ${MPI_INCLUDE_DIR})
target_link_libraries(merganser_mpi PRIVATE ${MPI_LIBRARY} Threads::Threads)

# Ranks compare build ids.
target_link_options(merganser_transport INTERFACE LINKER:--build-id)

add_executable(merganser-links EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/links/links.cpp)
target_link_libraries(merganser-links PRIVATE merganser_transport)

foreach(program merganser merganser-links)
  if(TARGET ${program})
    add_dependencies(${program} merganser_mpi)
  endif()
endforeach()
