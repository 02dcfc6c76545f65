// Gives an error the SQLSTATE that PostgreSQL would.
#pragma once

#include "server/wire/pg_error.h"

namespace merganser::server {

// Call this only in a catch block. It rethrows what ends the connection.
[[nodiscard]] PgError current_error();

}  // namespace merganser::server
