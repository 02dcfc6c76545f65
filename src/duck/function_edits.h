// Changing the functions in a database's catalog, before any statement runs.
#pragma once

#include <functional>
#include <initializer_list>

#include "duckdb/function/scalar_function.hpp"
#include "duckdb/main/extension/extension_loader.hpp"

namespace merganser {

using FunctionNames = std::initializer_list<const char*>;

// What runs in place of a function. `original` computes DuckDB's result from the arguments as they then are.
using FunctionWrapper = void (*)(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result,
                                 const duckdb::scalar_function_t& original);

// An alias has overloads of its own, so it must be named too.
void for_each_overload(duckdb::ExtensionLoader& catalog, FunctionNames names,
                       const std::function<void(duckdb::ScalarFunction&)>& edit);

void wrap_function(duckdb::ScalarFunction& function, FunctionWrapper wrapper);

// Wraps the overloads whose last argument is of that type. With ANY, it wraps all.
void wrap_functions(duckdb::ExtensionLoader& catalog, FunctionNames names, duckdb::LogicalTypeId last_argument,
                    FunctionWrapper wrapper);

}  // namespace merganser
