// For programs that run under an MPI launcher, such as mpiexec or srun.
#pragma once

#include <optional>

namespace merganser {

// This process's rank as its launcher states it, if there is a launcher. Loads nothing.
[[nodiscard]] std::optional<int> launcher_rank();

// Ends every rank of the job, or just this process if it has joined none. Any thread.
// Flushes the C streams but runs no destructor.
[[noreturn]] void abort_job(int exit_code);

}  // namespace merganser
