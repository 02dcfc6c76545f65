// MPI's life in this process: starting it, checking that the ranks belong together, and ending it.
#pragma once

#include <mpi.h>

#include <stdexcept>

#include "transport/mpi_module.h"

namespace merganser::transport::mpi {

class MpiError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws MpiError unless `code` is MPI_SUCCESS.
void check(int code);

struct Session {
  MPI_Comm world = MPI_COMM_NULL;
  int rank = 0;
  int rank_count = 0;
  int ranks_on_machine = 0;
  MachineShare resources{};
};

// Every rank must call this function. If the ranks are of different builds, rank 0 throws and the others exit.
[[nodiscard]] Session begin_session(const JobExpectation& expected);

// Every rank must call this function, with no frame in flight.
void end_session();

// Ends this process, even when the launcher cannot be reached. Returns only if MPI is not running. Any thread may call
// this function.
void abort_session(int exit_code);

}  // namespace merganser::transport::mpi
