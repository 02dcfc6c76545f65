// Making calls of DuckDB's aggregates.
#pragma once

#include "duck/plan_edits.h"
#include "duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp"
#include "duckdb/function/function_binder.hpp"

namespace merganser {

// Binds one of DuckDB's own aggregates, whatever the user has defined under its name.
[[nodiscard]] inline ExpressionPtr bind_aggregate(duckdb::ClientContext& client, const std::string& name,
                                                  Expressions arguments, ExpressionPtr filter = nullptr) {
  auto& overloads = duckdb::Catalog::GetSystemCatalog(client)
                        .GetEntry<duckdb::AggregateFunctionCatalogEntry>(client, DEFAULT_SCHEMA, name)
                        .functions;
  const duckdb::AggregateFunction function = overloads.GetFunctionByArguments(client, types_of(arguments));
  return duckdb::FunctionBinder(client).BindAggregateFunction(function, std::move(arguments), std::move(filter));
}

}  // namespace merganser
