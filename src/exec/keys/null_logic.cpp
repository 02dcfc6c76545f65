#include "exec/keys/null_logic.h"

#include "duckdb/planner/expression/list.hpp"
#include "exec/keys/hash_kernels.h"
#include "exec/keys/vectors.h"

namespace merganser {
namespace {

using duckdb::ExpressionType;
using Term = duckdb::unique_ptr<duckdb::Expression>;

void fill_nulls(DataChunk& arguments, duckdb::ExpressionState& /*state*/, Vector& result) {
  const idx_t count = arguments.size();
  UnifiedVectorFormat values;
  arguments.data[0].ToUnifiedFormat(count, values);
  Batch<std::uint8_t> nulls;
  if (!find_nulls(values, nullptr, count, nulls.data())) {
    return result.Reference(arguments.data[0]);
  }
  std::array<std::uint32_t, kBatchRows + kSelectSlack> null_rows;
  const idx_t null_count = select_flagged(nulls.data(), count, 1, null_rows.data());
  UnifiedVectorFormat constant;
  arguments.data[1].ToUnifiedFormat(count, constant);
  with_width(duckdb::GetTypeIdSize(result.GetType().InternalType()), [&]<class T>(T) {
    auto* out = reinterpret_cast<T*>(FlatVector::GetData(result));
    for_each_value<T>(values, nullptr, count, [out](idx_t i, T value) { out[i] = value; });
    const auto filler = load<T>(constant.data);
    for (idx_t n = 0; n < null_count; ++n) {
      out[null_rows[n]] = filler;
    }
  });
}

template <bool kWanted>
void has_truth(DataChunk& arguments, duckdb::ExpressionState& /*state*/, Vector& result) {
  const idx_t count = arguments.size();
  UnifiedVectorFormat values;
  arguments.data[0].ToUnifiedFormat(count, values);
  std::uint8_t* out = FlatVector::GetData(result);
  for_each_value<std::uint8_t>(values, nullptr, count, [out](idx_t i, std::uint8_t value) {
    out[i] = static_cast<std::uint8_t>((value != 0) == kWanted);
  });
  if (Batch<std::uint8_t> nulls; find_nulls(values, nullptr, count, nulls.data())) {
    for (idx_t i = 0; i < count; ++i) {
      out[i] &= nulls[i] ^ 1U;
    }
  }
}

// The result has the type of the first argument.
Term call_of(const char* name, duckdb::scalar_function_t kernel, duckdb::vector<Term> arguments) {
  const LogicalType type = arguments[0]->return_type;
  duckdb::ScalarFunction function(name, duckdb::vector<LogicalType>(arguments.size(), type), type, std::move(kernel));
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(type, std::move(function), std::move(arguments), nullptr);
}

bool is_column(const Term& term) {
  return term->type == ExpressionType::BOUND_REF || term->type == ExpressionType::BOUND_COLUMN_REF;
}

}  // namespace

void use_batch_coalesce(Term& expression) {
  if (expression->type != ExpressionType::OPERATOR_COALESCE ||
      !duckdb::TypeIsConstantSize(expression->return_type.InternalType())) {
    return;
  }
  auto& arguments = expression->Cast<duckdb::BoundOperatorExpression>().children;
  if (arguments.size() == 2 && arguments[0]->return_type == expression->return_type &&
      arguments[1]->return_type == expression->return_type && arguments[1]->type == ExpressionType::VALUE_CONSTANT &&
      !arguments[1]->Cast<duckdb::BoundConstantExpression>().value.IsNull()) {
    expression = call_of("merganser_coalesce", fill_nulls, std::move(arguments));
  }
}

// DuckDB selects by a comparison without a branch, if there is no NULL.
void use_batch_truth(Term& filter) {
  if (filter->GetExpressionClass() == duckdb::ExpressionClass::BOUND_CONJUNCTION) {
    std::ranges::for_each(filter->Cast<duckdb::BoundConjunctionExpression>().children, use_batch_truth);
    return;
  }
  const bool is_negated = filter->type == ExpressionType::OPERATOR_NOT;
  Term& column = is_negated ? filter->Cast<duckdb::BoundOperatorExpression>().children[0] : filter;
  if (!is_column(column)) {
    return;
  }
  duckdb::vector<Term> arguments;
  arguments.push_back(std::move(column));
  filter = duckdb::make_uniq<duckdb::BoundComparisonExpression>(
      ExpressionType::COMPARE_EQUAL,
      is_negated ? call_of("merganser_is_false", has_truth<false>, std::move(arguments))
                 : call_of("merganser_is_true", has_truth<true>, std::move(arguments)),
      duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BOOLEAN(true)));
}

}  // namespace merganser
