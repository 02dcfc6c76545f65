#include "planner/shippable.h"

#include "duck/serialization.h"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "planner/splitter.h"
#include "scan/scan_kinds.h"
#include "stage/expressions.h"

namespace merganser {
namespace {

using duckdb::BoundFunctionExpression;
using duckdb::ExpressionClass;
using Type = duckdb::LogicalOperatorType;

constexpr std::array kShippedOperators{
    Type::LOGICAL_PROJECTION,     Type::LOGICAL_FILTER,        Type::LOGICAL_AGGREGATE_AND_GROUP_BY,
    Type::LOGICAL_WINDOW,         Type::LOGICAL_UNNEST,        Type::LOGICAL_LIMIT,
    Type::LOGICAL_ORDER_BY,       Type::LOGICAL_TOP_N,         Type::LOGICAL_DISTINCT,
    Type::LOGICAL_SAMPLE,         Type::LOGICAL_CHUNK_GET,     Type::LOGICAL_DELIM_GET,
    Type::LOGICAL_EXPRESSION_GET, Type::LOGICAL_DUMMY_SCAN,    Type::LOGICAL_EMPTY_RESULT,
    Type::LOGICAL_CTE_REF,        Type::LOGICAL_UNION,         Type::LOGICAL_EXCEPT,
    Type::LOGICAL_INTERSECT,      Type::LOGICAL_RECURSIVE_CTE, Type::LOGICAL_MATERIALIZED_CTE,
    Type::LOGICAL_POSITIONAL_JOIN};

// They read or change the state of the coordinator's session.
constexpr auto kSessionFunctions = std::to_array<std::string_view>(
    {"nextval", "currval", "setseed", "current_query", "current_query_id", "current_connection_id",
     "current_transaction_id", "txid_current", "in_search_path", "write_log", "stats"});

bool is_per_query(const Expression& expression) {
  return expression.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION &&
         expression.Cast<BoundFunctionExpression>().function.GetStability() ==
             duckdb::FunctionStability::CONSISTENT_WITHIN_QUERY;
}

struct Findings {
  bool needs_session = false;
  bool binds_again = false;
};

void inspect(const Expression& expression, Findings& found) {
  const ExpressionClass kind = expression.GetExpressionClass();
  found.needs_session |=
      kind == ExpressionClass::BOUND_PARAMETER || (is_per_query(expression) && !expression.IsFoldable());
  if (kind == ExpressionClass::BOUND_FUNCTION) {
    const auto& call = expression.Cast<BoundFunctionExpression>();
    found.needs_session |= std::ranges::count(kSessionFunctions, call.function.name) != 0;
    found.binds_again |= call.bind_info != nullptr;
  } else if (kind == ExpressionClass::BOUND_AGGREGATE) {
    found.binds_again |= expression.Cast<duckdb::BoundAggregateExpression>().bind_info != nullptr;
  } else if (kind == ExpressionClass::BOUND_WINDOW) {
    found.binds_again |= expression.Cast<duckdb::BoundWindowExpression>().bind_info != nullptr;
  }
  duckdb::ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) { inspect(child, found); });
}

// A function that keeps data from its binding may not survive being sent. Trying is the only way to know.
bool survives_shipping(duckdb::ClientContext& client, const Expression& expression) {
  try {
    ExpressionPtr copy;
    deserialize(client, serialize([&](duckdb::Serializer& out) { expression.Serialize(out); }),
                [&](duckdb::Deserializer& in) { copy = Expression::Deserialize(in); });
    return copy->GetExpressionClass() == expression.GetExpressionClass() && copy->return_type == expression.return_type;
  } catch (const duckdb::Exception&) {
    return false;
  }
}

void fix_constants(duckdb::ClientContext& client, ExpressionPtr& expression) {
  if (is_per_query(*expression) && expression->IsFoldable()) {
    expression = constant(duckdb::ExpressionExecutor::EvaluateScalar(client, *expression));
    return;
  }
  duckdb::ExpressionIterator::EnumerateChildren(*expression,
                                                [&](ExpressionPtr& child) { fix_constants(client, child); });
}

}  // namespace

bool can_ship(duckdb::ClientContext& client, Operator& op) {
  if (op.type == Type::LOGICAL_GET) {
    const auto& get = op.Cast<duckdb::LogicalGet>();
    return kind_of_scan(get) != nullptr || runs_for_each_row(get);
  }
  if (!is_join(op) && std::ranges::count(kShippedOperators, op.type) == 0) {
    return false;
  }
  bool ships = true;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(op, [&](ExpressionPtr* expression) {
    Findings found;
    inspect(**expression, found);
    ships = ships && !found.needs_session && (!found.binds_again || survives_shipping(client, **expression));
  });
  return ships;
}

void fix_query_constants(duckdb::ClientContext& client, Operator& op) {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      op, [&](ExpressionPtr* expression) { fix_constants(client, *expression); });
}

}  // namespace merganser
