// Guards the JSON functions that fail where they should not, or do not fail where they should.
#include "duck/function_edits.h"
#include "duck/guards/guard_list.h"
#include "duckdb/execution/expression_executor.hpp"

namespace merganser {
namespace {

using duckdb::DataChunk;
using duckdb::idx_t;
using duckdb::Value;
using duckdb::Vector;

// json_object leaves out a value whose key is NULL.
void refuse_null_keys(DataChunk& arguments, duckdb::ExpressionState& state, Vector& result,
                      const duckdb::scalar_function_t& original) {
  for (idx_t key = 0; key < arguments.ColumnCount(); key += 2) {
    if (duckdb::VectorOperations::HasNull(arguments.data[key], arguments.size())) {
      throw duckdb::InvalidInputException("JSON key cannot be NULL");
    }
  }
  original(arguments, state, result);
}

// For a path with a wildcard, json_keys writes its lists into the wrong vector. So this wrapper calls json_keys once
// for each match of the path.
void keys_of_each_match(DataChunk& arguments, duckdb::ExpressionState& state, Vector& result,
                        const duckdb::scalar_function_t& original) {
  const duckdb::LogicalType& element = duckdb::ListType::GetChildType(result.GetType());
  if (element.id() != duckdb::LogicalTypeId::LIST) {
    return original(arguments, state, result);
  }
  const auto evaluate = [&](const char* function, Expressions operands) {
    duckdb::ClientContext& client = state.GetContext();
    return duckdb::ExpressionExecutor::EvaluateScalar(client, *bind_call(client, function, std::move(operands)));
  };
  for (idx_t row = 0; row < arguments.size(); ++row) {
    const Value matches = evaluate(
        "json_extract", expression_list(constant(arguments.GetValue(0, row)), constant(arguments.GetValue(1, row))));
    if (matches.IsNull()) {
      duckdb::FlatVector::SetNull(result, row, true);
      continue;
    }
    duckdb::vector<Value> keys;
    for (const Value& match : duckdb::ListValue::GetChildren(matches)) {
      keys.push_back(evaluate("json_keys", expression_list(constant(match))));
    }
    result.SetValue(row, Value::LIST(element, std::move(keys)));
  }
  if (arguments.AllConstant()) {
    result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  }
}

// If the JSON lacks a part of the statement, json_deserialize_sql raises an internal error, which ends the database.
void blame_the_input(DataChunk& arguments, duckdb::ExpressionState& state, Vector& result,
                     const duckdb::scalar_function_t& original) {
  try {
    original(arguments, state, result);
  } catch (const duckdb::InternalException&) {
    throw duckdb::ParserException("Error parsing json: it does not describe a whole statement");
  }
}

}  // namespace

void guard_json_functions(duckdb::ExtensionLoader& catalog) {
  wrap_functions(catalog, {"json_object"}, duckdb::LogicalTypeId::ANY, refuse_null_keys);
  wrap_functions(catalog, {"json_keys"}, duckdb::LogicalTypeId::VARCHAR, keys_of_each_match);
  wrap_functions(catalog, {"json_deserialize_sql"}, duckdb::LogicalTypeId::ANY, blame_the_input);
  // These functions claim that they cannot fail, so DuckDB calls them on text that a filter or a CASE has ruled out.
  for_each_overload(
      catalog,
      {"json_array_length", "json_contains", "json_exists", "json_extract", "json_extract_path", "json_extract_string",
       "json_extract_path_text", "->>", "json_keys", "json_structure", "json_transform", "from_json",
       "json_transform_strict", "from_json_strict", "json_type", "json_value", "url_decode"},
      [](duckdb::ScalarFunction& function) { function.SetFallible(); });
}

}  // namespace merganser
