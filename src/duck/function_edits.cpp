#include "duck/function_edits.h"

#include "duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp"

namespace merganser {

void for_each_overload(duckdb::ExtensionLoader& catalog, FunctionNames names,
                       const std::function<void(duckdb::ScalarFunction&)>& edit) {
  for (const char* name : names) {
    for (duckdb::ScalarFunction& function : catalog.GetFunction(name).functions.functions) {
      edit(function);
    }
  }
}

void wrap_function(duckdb::ScalarFunction& function, FunctionWrapper wrapper) {
  function.SetFunctionCallback([wrapper, original = function.GetFunctionCallback()](
                                   duckdb::DataChunk& arguments, duckdb::ExpressionState& state,
                                   duckdb::Vector& result) { wrapper(arguments, state, result, original); });
}

void wrap_functions(duckdb::ExtensionLoader& catalog, FunctionNames names, duckdb::LogicalTypeId last_argument,
                    FunctionWrapper wrapper) {
  for_each_overload(catalog, names, [&](duckdb::ScalarFunction& function) {
    if (last_argument == duckdb::LogicalTypeId::ANY ||
        (!function.arguments.empty() && function.arguments.back().id() == last_argument)) {
      wrap_function(function, wrapper);
    }
  });
}

}  // namespace merganser
