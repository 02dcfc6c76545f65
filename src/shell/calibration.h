// --calibrate: measures the cost model's constants on the connection's own cluster.
#pragma once

#include <string>

#include "merganser/connection.h"

namespace merganser::shell {

// Returns the constants as SET statements, one on each line. Measuring changes the connection's settings. Throws
// UsageError if the cluster has only one segment.
[[nodiscard]] std::string calibrate(Connection& connection);

}  // namespace merganser::shell
