#include "planner/region/measure.h"

#include "duck/aggregate_binding.h"
#include "duck/average_function.h"
#include "duck/plan_edits.h"
#include "planner/region/safe_expressions.h"

namespace merganser {
namespace {

using duckdb::BoundAggregateExpression;
using duckdb::ClientContext;
using duckdb::ExpressionType;
using Kind = Measure::Kind;

constexpr auto kExtremes = std::to_array<std::string_view>({"min", "max", "bool_and", "bool_or", "bit_and", "bit_or"});

bool is_named(const BoundAggregateExpression& call, std::initializer_list<std::string_view> names) {
  return !call.IsDistinct() && std::ranges::count(names, call.function.name) != 0;
}

bool is_count(const BoundAggregateExpression& call) { return is_named(call, {"count", "count_star"}); }
bool is_average(const BoundAggregateExpression& call) { return is_named(call, {"avg", "mean"}); }

// A sum of 64-bit values has 128 bits, so no partial sum overflows, whichever rows it has.
bool sums_safely(const LogicalType& type) {
  const bool is_exact = type.IsIntegral() || type.id() == duckdb::LogicalTypeId::DECIMAL;
  return type == LogicalType::DOUBLE ||
         (is_exact && duckdb::GetTypeIdSize(type.InternalType()) <= sizeof(std::int64_t));
}

ExpressionPtr copy_or_null(const ExpressionPtr& expression) { return expression ? expression->Copy() : nullptr; }

ExpressionPtr cast_to(ClientContext& client, ExpressionPtr value, const LogicalType& type) {
  return duckdb::BoundCastExpression::AddCastToType(client, std::move(value), type);
}

ExpressionPtr operation(ExpressionType type, const LogicalType& result, Expressions operands) {
  auto made = duckdb::make_uniq<duckdb::BoundOperatorExpression>(type, result);
  made->children = std::move(operands);
  return made;
}

ExpressionPtr count_or(ExpressionPtr count, std::int64_t otherwise) {
  return operation(ExpressionType::OPERATOR_COALESCE, LogicalType::BIGINT,
                   expression_list(std::move(count), constant(duckdb::Value::BIGINT(otherwise))));
}

// Either may be null, for one.
ExpressionPtr product(ClientContext& client, ExpressionPtr a, ExpressionPtr b) {
  if (!a || !b) {
    return a ? std::move(a) : std::move(b);
  }
  return bind_call(client, "*", expression_list(std::move(a), std::move(b)));
}

// A call that can fail must not see a row that a join would have dropped. A padded row must add nothing to it.
std::optional<InputId> home_of(const Region& region, const BoundAggregateExpression& call) {
  std::set<Column> columns;
  add_columns_of(call, columns);
  const bool fails = (call.filter && can_fail(*call.filter)) || (!call.children.empty() && can_fail(*call.children[0]));
  if (fails || region.inputs_read_by(call).count() != 1) {
    return std::nullopt;
  }
  const InputId home = region.columns[*columns.begin()].input;
  const JoinType type = region.inputs[home].type;
  const bool ignores_padding = !call.children.empty() && is_converted_column(*call.children[0]);
  return type == JoinType::kInner || (type == JoinType::kLeft && ignores_padding) ? std::optional(home) : std::nullopt;
}

}  // namespace

ExpressionPtr Measure::next_call(ClientContext& client, const Region& region, const std::vector<Column>& counts) const {
  const auto& original = call->Cast<BoundAggregateExpression>();
  if (!counts_rows()) {
    ExpressionPtr next = call->Copy();
    if (partial) {
      next->Cast<BoundAggregateExpression>().children[0] = region.reference(*partial);
      next->Cast<BoundAggregateExpression>().filter.reset();
    }
    return next;
  }

  // A padded row has no count, and stands for one row.
  ExpressionPtr weight;
  for (const Column count : counts) {
    if (count != counted) {
      weight = product(client, std::move(weight), count_or(region.reference(count), 1));
    }
  }
  const auto sum = [&](ExpressionPtr value, ExpressionPtr filter) {
    return bind_aggregate(client, "sum", expression_list(product(client, std::move(value), std::move(weight))),
                          std::move(filter));
  };
  if (partial) {
    return sum(region.reference(*partial), nullptr);
  }
  if (!weight) {
    return call->Copy();
  }
  if (kind == Kind::kSum) {
    return sum(cast_to(client, original.children[0]->Copy(), call->return_type), copy_or_null(original.filter));
  }
  Expressions tests;
  if (original.filter) {
    tests.push_back(original.filter->Copy());
  }
  if (!original.children.empty()) {
    tests.push_back(operation(ExpressionType::OPERATOR_IS_NOT_NULL, LogicalType::BOOLEAN, copy_all(original.children)));
  }
  return sum(nullptr, conjunction_of(std::move(tests)));
}

Measure count_of_rows(ClientContext& client) { return {.call = bind_aggregate(client, "count_star", {})}; }

std::vector<Measure> measures_of(ClientContext& client, const Region& region, const BoundAggregateExpression& call) {
  std::vector<Measure> measures;
  if (call.order_bys || call.IsVolatile()) {
    return measures;
  }
  const auto add = [&](Kind kind, ExpressionPtr measured) {
    const std::optional<InputId> home = kind == Kind::kDistinct ? std::nullopt : home_of(region, call);
    measures.push_back({.kind = kind, .call = std::move(measured), .home = home});
  };
  const auto renamed = [&](const std::string& name) {
    return bind_aggregate(client, name, copy_all(call.children), copy_or_null(call.filter));
  };
  if (call.IsDistinct()) {
    add(Kind::kDistinct, call.Copy());
  } else if (is_count(call)) {
    add(Kind::kCount, call.Copy());
  } else if (call.children.size() != 1) {
    return measures;
  } else if (std::ranges::count(kExtremes, call.function.name) != 0) {
    if (call.return_type == call.children[0]->return_type) {
      add(Kind::kExtreme, call.Copy());
    }
  } else if ((is_named(call, {"sum", "sum_no_overflow"}) || is_average(call)) &&
             sums_safely(call.children[0]->return_type)) {
    add(Kind::kSum, renamed("sum"));
    if (is_average(call)) {
      add(Kind::kCount, renamed("count"));
    }
  }
  return measures;
}

ExpressionPtr value_from_measures(ClientContext& client, const BoundAggregateExpression& call, Expressions results) {
  if (is_average(call)) {
    return average_of(client, call.children[0]->return_type, std::move(results[0]),
                      cast_to(client, std::move(results[1]), LogicalType::BIGINT));
  }
  ExpressionPtr value = cast_to(client, std::move(results[0]), call.return_type);
  return is_count(call) ? count_or(std::move(value), 0) : std::move(value);
}

}  // namespace merganser
