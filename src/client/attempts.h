// For a client that tries a statement again after a segment is lost, as the Python package does on Ray.
#pragma once

#include "base/attempt.h"
#include "merganser/connection.h"

namespace merganser {

// With exchange_directory, the next statement keeps its finished stages under the attempt's key, and resumes from those
// that it finds there. They are removed when a statement with that key ends without a loss.
void set_next_attempt(Connection& connection, Attempt attempt);
[[nodiscard]] bool has_exchange_directory(const Connection& connection);

}  // namespace merganser
