// Joining the job of an MPI launcher, such as mpiexec or srun.
#pragma once

#include <memory>

#include "merganser/launcher.h"  // IWYU pragma: export
#include "transport/transport.h"

namespace merganser {

// This rank's end of the job, or null, with nothing loaded, unless a launcher started several ranks.
// Collective, and once in a process; call it before starting threads, as it sets environment variables.
// Throws std::runtime_error if MPI cannot be loaded or the ranks do not belong together.
//
// Ranks other than 0 ignore SIGINT from then on: the coordinator cancels their work.
// The transport's stop() waits for every rank to stop. After a failure it ends the job instead of
// returning, so report the error first.
[[nodiscard]] std::unique_ptr<Transport> connect_to_launcher();

}  // namespace merganser
