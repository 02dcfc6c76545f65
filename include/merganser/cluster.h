// Joining a cluster of processes.
#pragma once

#include <memory>
#include <optional>

#include "merganser/connection.h"

namespace merganser {

// With no launcher, this is Connection(options). Under one, such as mpiexec, each rank is a segment:
// rank 0 gets the connection, and the others serve until it is destroyed and then get nothing.
[[nodiscard]] std::optional<Connection> join_cluster(const Options& options);

// Serves as a segment other than 0 until the coordinator's connection is destroyed.
void serve(std::unique_ptr<Transport> transport, int threads = 0);

}  // namespace merganser
