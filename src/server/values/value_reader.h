// Reads a value in PostgreSQL's text or binary form.
#pragma once

#include <string_view>

#include "duckdb/common/types/value.hpp"
#include "server/values/pg_types.h"

namespace merganser::server {

// Throws a PgError or one of DuckDB's if the bytes are not a value of the type. Needs a transaction.
[[nodiscard]] duckdb::Value read_value(std::string_view bytes, PgType type, bool is_binary,
                                       duckdb::ClientContext& context);

// Whether PostgreSQL's text for the type may differ from what DuckDB casts to it.
[[nodiscard]] bool has_own_text_form(PgType type);

}  // namespace merganser::server
