// A connection's first messages: TLS, the startup message and authentication.
#pragma once

#include "server/auth/users.h"
#include "server/wire/channel.h"

namespace merganser::server {

struct Login {
  std::string user;
  Role role = Role::kReader;
  std::string database;
  std::vector<std::pair<std::string, std::string>> settings;
};

// Starts TLS if the client asks for it. Returns a cancel request or the startup message.
[[nodiscard]] FirstMessage read_opening(Channel& channel);
// Throws a PgError unless the client knows the user's password.
[[nodiscard]] Login authenticate(const Startup& startup, const Users& users, Channel& channel);

}  // namespace merganser::server
