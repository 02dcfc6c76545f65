// What the MPI module exports. Linking MPI would cost every run half a second, so the module is loaded on demand.
#pragma once

#include <cstdint>
#include <memory>

#include "transport/transport.h"

namespace merganser::transport {

struct JobExpectation {
  int rank_count = 0;  // the count that the launcher states, or 0 if it states none
  std::uint64_t build = 0;
};

struct MpiModule {
  std::unique_ptr<Transport> (*connect)(const JobExpectation& expected);
  // Ends the job. Returns only if MPI is not running.
  void (*abort)(int exit_code);
};

inline constexpr const char* kMpiModuleFile = "libmerganser_mpi.so";
// The symbol of the module's one MpiModule. Change the number in it whenever this file or Transport changes.
inline constexpr const char* kMpiModuleSymbol = "merganser_mpi_module_2";

}  // namespace merganser::transport
