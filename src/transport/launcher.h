// Joining the job of an MPI launcher, such as mpiexec or srun.
#pragma once

#include <memory>

#include "merganser/launcher.h"  // IWYU pragma: export
#include "transport/transport.h"

namespace merganser {

// Returns this rank's transport if a launcher started several ranks. Otherwise returns null, and does not load MPI.
// Every rank must call this function, once per process. Call it before starting threads, as it sets environment
// variables. Throws std::runtime_error if MPI cannot be loaded or the ranks do not belong together.
//
// From then on, ranks other than 0 ignore SIGINT, because the coordinator cancels their work. The transport's stop()
// waits for every rank to stop. After a failure, stop() ends the job instead of returning, so report the error first.
[[nodiscard]] std::unique_ptr<Transport> connect_to_launcher();

}  // namespace merganser
