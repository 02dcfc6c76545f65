// --calibrate: measures the cost model's constants on the connection's own cluster.
#pragma once

#include <string>

#include "merganser/connection.h"

namespace merganser::shell {

// SET statements, a line each. Changes the connection's settings. Throws UsageError on one segment.
[[nodiscard]] std::string calibrate(Connection& connection);

}  // namespace merganser::shell
