// The part of the guards on the lake formats' extensions that a statement must call.
#pragma once

#include "duckdb/main/client_context.hpp"

namespace merganser {

// Throws the error of an Iceberg manifest that could not be read. Until then the statement only looks interrupted.
void throw_if_manifest_failed(duckdb::ClientContext& client);

}  // namespace merganser
