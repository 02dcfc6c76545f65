// How SQL types are kept in Parquet files, so that each value reads back as it was written.
#pragma once

#include <string>

#include "duckdb/common/types.hpp"
#include "store/manifest.h"

namespace duckdb {
class ClientContext;
}

namespace merganser {

// Throws an SqlError that names the column if its type cannot be stored.
[[nodiscard]] StoredColumn to_stored_column(const std::string& name, const duckdb::LogicalType& type);

// Parses the column's declared type. Needs a transaction.
[[nodiscard]] duckdb::LogicalType declared_type(const StoredColumn& column, duckdb::ClientContext& context);
// Returns the type that the files hold, which is `declared` itself if Parquet keeps that type exactly.
[[nodiscard]] duckdb::LogicalType file_type(const duckdb::LogicalType& declared);

}  // namespace merganser
