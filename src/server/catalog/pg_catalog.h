// As much of PostgreSQL's pg_catalog as its clients need to list and describe tables. DuckDB's own has other columns
// and other type numbers than they expect. Each view and macro is made when it is first used.
#pragma once

#include "server/session/backend.h"

namespace merganser::server {

void install_pg_catalog(Backend& backend);

}  // namespace merganser::server
