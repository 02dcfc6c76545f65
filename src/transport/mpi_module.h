// What the MPI module exports. Linking MPI would cost every run half a second, so it is loaded on demand.
#pragma once

#include <cstdint>
#include <memory>

#include "transport/transport.h"

namespace merganser::transport {

struct JobExpectation {
  int rank_count = 0;  // as the launcher states it; 0 if it does not
  std::uint64_t build = 0;
};

struct MpiModule {
  std::unique_ptr<Transport> (*connect)(const JobExpectation& expected);
  // Returns only if MPI is not running.
  void (*abort)(int exit_code);
};

inline constexpr const char* kMpiModuleFile = "libmerganser_mpi.so";
// The name of the module's one MpiModule. Its number changes with this file and with Transport.
inline constexpr const char* kMpiModuleSymbol = "merganser_mpi_module_2";

}  // namespace merganser::transport
