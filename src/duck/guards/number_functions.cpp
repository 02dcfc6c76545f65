// Guards the functions of numbers that are wrong for some arguments.
#include "duck/function_edits.h"
#include "duck/guards/guard_list.h"
#include "duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp"
#include "duckdb/common/bignum.hpp"
#include "duckdb/common/types/bignum.hpp"
#include "duckdb/function/function_binder.hpp"

namespace merganser {
namespace {

using duckdb::DataChunk;
using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::Vector;

// DuckDB gives 1 for the factorial of a negative number.
void refuse_negative_factorial(DataChunk& arguments, duckdb::ExpressionState& state, Vector& result,
                               const duckdb::scalar_function_t& original) {
  Vector checked(duckdb::LogicalType::BOOLEAN);
  duckdb::UnaryExecutor::Execute<std::int32_t, bool>(arguments.data[0], checked, arguments.size(), [](std::int32_t n) {
    if (n < 0) {
      throw duckdb::OutOfRangeException("The factorial of a negative number is undefined");
    }
    return true;
  });
  original(arguments, state, result);
}

// is_histogram_other_bin gives false for NULL.
void pass_null_through(DataChunk& arguments, duckdb::ExpressionState& state, Vector& result,
                       const duckdb::scalar_function_t& original) {
  original(arguments, state, result);
  const bool is_constant = arguments.AllConstant();
  result.Flatten(arguments.size());
  arguments.Flatten();
  FlatVector::Validity(result).Combine(FlatVector::Validity(arguments.data[0]), arguments.size());
  if (is_constant) {
    result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  }
}

// When two BIGNUMs cancel out, DuckDB's zero keeps the length of the operands, and whatever bytes were there.
void trim_zero(DataChunk& arguments, duckdb::ExpressionState& state, Vector& result,
               const duckdb::scalar_function_t& original) {
  original(arguments, state, result);
  const std::string zero = duckdb::Bignum::InitializeBignumZero();
  const idx_t count = result.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR ? 1 : arguments.size();
  duckdb::UnifiedVectorFormat sums;
  result.ToUnifiedFormat(count, sums);
  for (idx_t row = 0; row < count; ++row) {
    const idx_t at = sums.sel->get_index(row);
    duckdb::string_t& sum = duckdb::UnifiedVectorFormat::GetDataNoConst<duckdb::bignum_t>(sums)[at].data;
    if (sums.validity.RowIsValid(at) && std::string_view(sum.GetData(), sum.GetSize()).starts_with(zero)) {
      sum = zero;
    }
  }
}

// The layout of DuckDB's state for sum(BIGNUM).
struct BignumSum {
  bool is_set;
  duckdb::BignumIntermediate value;
};

// When DuckDB adds a sum to an empty sum, it lets the two share their digits, which are later changed or freed.
void combine_bignum_sums(Vector& sources, Vector& targets, duckdb::AggregateInputData& input, idx_t count) {
  for (idx_t i = 0; i < count; ++i) {
    const BignumSum& source = *FlatVector::GetData<const BignumSum*>(sources)[i];
    BignumSum& target = *FlatVector::GetData<BignumSum*>(targets)[i];
    if (!source.is_set) {
      continue;
    }
    if (!std::exchange(target.is_set, true)) {
      target.value.Initialize(input.allocator);
    }
    target.value.AddInPlace(input.allocator, source.value);
  }
}

duckdb::AggregateFunctionSet& aggregates_named(duckdb::DatabaseInstance& database, const std::string& name) {
  const auto transaction = duckdb::CatalogTransaction::GetSystemTransaction(database);
  auto& schema = duckdb::Catalog::GetSystemCatalog(database).GetSchema(transaction, DEFAULT_SCHEMA);
  return schema.GetEntry(transaction, duckdb::CatalogType::AGGREGATE_FUNCTION_ENTRY, name)
      ->Cast<duckdb::AggregateFunctionCatalogEntry>()
      .functions;
}

// arg_min_nulls_last(value, key, n) and its opposite compare floats as C++ does, so NaN has no place in their order.
void rank_by_sort_key(duckdb::ClientContext& client, ExpressionPtr& expression) {
  if (expression->GetExpressionClass() != duckdb::ExpressionClass::BOUND_AGGREGATE) {
    return;
  }
  auto& call = expression->Cast<duckdb::BoundAggregateExpression>();
  if (!call.function.name.ends_with("_nulls_last") || call.children.size() != 3) {
    return;
  }
  ExpressionPtr& key = call.children[1];
  if (!key->return_type.IsFloating()) {
    return;
  }
  ExpressionPtr ordered = sort_key_of(client, key->Copy());
  ExpressionPtr null = constant(duckdb::Value(ordered->return_type));
  key = case_when(is_null(std::move(key)), std::move(null), std::move(ordered));
  const duckdb::AggregateFunction function =
      aggregates_named(*client.db, call.function.name)
          .GetFunctionByArguments(client,
                                  {call.children[0]->return_type, key->return_type, duckdb::LogicalType::BIGINT});
  auto rebound = duckdb::FunctionBinder(client).BindAggregateFunction(function, std::move(call.children),
                                                                      std::move(call.filter), call.aggr_type);
  rebound->order_bys = std::move(call.order_bys);
  expression = std::move(rebound);
}

}  // namespace

void guard_number_functions(duckdb::ExtensionLoader& catalog) {
  using enum duckdb::LogicalTypeId;
  wrap_functions(catalog, {"factorial", "!__postfix"}, INTEGER, refuse_negative_factorial);
  wrap_functions(catalog, {"is_histogram_other_bin"}, ANY, pass_null_through);
  wrap_functions(catalog, {"+", "-", "add", "subtract"}, BIGNUM, trim_zero);
  for (duckdb::AggregateFunction& sum : aggregates_named(catalog.GetDatabaseInstance(), "sum").functions) {
    if (sum.arguments[0].id() == BIGNUM) {
      sum.combine = combine_bignum_sums;
    }
  }
}

void guard_nan_ranking(duckdb::Binder& binder, OperatorPtr& plan) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    for (ExpressionPtr& expression : op->expressions) {
      rank_by_sort_key(binder.context, expression);
    }
  });
}

}  // namespace merganser
