// Casts that change no value, for a column whose type differs from file to file.
#pragma once

#include <functional>
#include <string>

#include "duckdb/common/types/vector.hpp"
#include "duckdb/planner/expression.hpp"

namespace merganser {

// A type for the values of both. Where none holds them all, as for BIGINT and DOUBLE, exact_cast() refuses the rest.
[[nodiscard]] duckdb::LogicalType wider_type(const duckdb::LogicalType& first, const duckdb::LogicalType& second);

// Converts `count` values that are not nested. `from` is flat.
using ValueCast = std::function<void(duckdb::Vector& from, duckdb::Vector& to, duckdb::idx_t count)>;

// Applies `cast` inside structs, lists and maps. Fields are matched by name, and one that `input` lacks is NULL.
[[nodiscard]] duckdb::unique_ptr<duckdb::Expression> cast_values(duckdb::unique_ptr<duckdb::Expression> input,
                                                                 const duckdb::LogicalType& type, ValueCast cast);

// DuckDB's cast, but a value that it would change is an error that names the file and the column.
[[nodiscard]] ValueCast exact_cast(duckdb::ClientContext& client, std::string file, std::string column);

}  // namespace merganser
