// The program as a server.
#pragma once

#include <string>

#include "merganser/server.h"

namespace merganser::shell {

// A launcher passes SIGTERM to every rank. From now on it only tells rank 0 to stop the server, and the others go on
// until that is done.
void catch_termination();
// Returns after SIGTERM or Ctrl-C, once the running statements have ended.
void serve_until_stopped(const Connection& connection, ServerOptions options);
// The first line of standard input. A terminal does not show it.
[[nodiscard]] std::string read_password();

}  // namespace merganser::shell
