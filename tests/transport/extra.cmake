find_program(MPIEXEC mpiexec REQUIRED)
target_compile_definitions(transport_test PRIVATE
  MERGANSER_MPIEXEC="${MPIEXEC}"
  MERGANSER_MPI_MODULE="$<TARGET_FILE:merganser_mpi>")
add_dependencies(transport_test merganser_mpi)
