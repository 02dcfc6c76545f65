// Adds a scalar function that works on one row at a time, for which speed does not matter.
#pragma once

#include <functional>
#include <span>

#include "duckdb/main/extension/extension_loader.hpp"

namespace merganser::server {

using ValueFunction = std::function<duckdb::Value(std::span<const duckdb::Value>, duckdb::ClientContext&)>;

// The result is NULL if any argument is.
inline void add_value_function(duckdb::DatabaseInstance& database, const std::string& name,
                               const duckdb::vector<duckdb::LogicalType>& arguments, const duckdb::LogicalType& type,
                               const ValueFunction& compute) {
  duckdb::ScalarFunction function(
      name, arguments, type,
      [compute](duckdb::DataChunk& rows, duckdb::ExpressionState& state, duckdb::Vector& result) {
        for (duckdb::idx_t row = 0; row < rows.size(); ++row) {
          std::vector<duckdb::Value> values;
          values.reserve(rows.ColumnCount());
          for (const duckdb::Vector& column : rows.data) {
            values.push_back(column.GetValue(row));
          }
          const bool has_null = std::ranges::any_of(values, &duckdb::Value::IsNull);
          result.SetValue(row, has_null ? duckdb::Value(result.GetType()) : compute(values, state.GetContext()));
        }
      });
  function.SetVolatile();
  duckdb::ExtensionLoader(database, "merganser").RegisterFunction(function);
}

}  // namespace merganser::server
