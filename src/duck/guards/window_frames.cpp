// Guards the window functions that DuckDB gets wrong at the edges of their frames.
#include "duck/guards/guard_list.h"

namespace merganser {
namespace {

using duckdb::BoundWindowExpression;
using duckdb::ExpressionType;

// In DuckDB, a RANGE frame that starts at 0 FOLLOWING, or ends at 0 PRECEDING, leaves out some of the row's peers.
// `bound` is an expression for the value at the frame's edge, and DuckDB takes a NULL there to mean the edge of the
// peers. So the bound is made NULL wherever it equals the row's own value.
void include_peers(ExpressionPtr& bound, const Expression& order) {
  ExpressionPtr is_own_value = compare(ExpressionType::COMPARE_EQUAL, bound->Copy(), order.Copy());
  ExpressionPtr null = constant(duckdb::Value(bound->return_type));
  bound = case_when(std::move(is_own_value), std::move(null), std::move(bound));
}

// With their own ORDER BY and IGNORE NULLS, first_value, last_value and nth_value can give a value from outside the
// frame if the input has fewer than two values that are not NULL. Sorting the NULLs out of the way has the same meaning
// as IGNORE NULLS.
void sort_nulls_away(BoundWindowExpression& window) {
  const bool takes_last = window.GetExpressionType() == ExpressionType::WINDOW_LAST_VALUE;
  if (!takes_last && window.GetExpressionType() != ExpressionType::WINDOW_FIRST_VALUE &&
      window.GetExpressionType() != ExpressionType::WINDOW_NTH_VALUE) {
    return;
  }
  window.ignore_nulls = false;
  window.arg_orders.emplace(window.arg_orders.begin(),
                            takes_last ? duckdb::OrderType::DESCENDING : duckdb::OrderType::ASCENDING,
                            duckdb::OrderByNullType::NULLS_LAST, is_null(window.children[0]->Copy()));
}

// cume_dist with its own ORDER BY underflows to about 1e19 if the row ranks before its whole frame.
void clamp_underflow(OperatorPtr& plan, const duckdb::column_binding_set_t& distributions) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    for_each_expression(*op, [&](ExpressionPtr& value) {
      if (as_column(*value) == nullptr || !distributions.contains(as_column(*value)->binding)) {
        return;
      }
      ExpressionPtr has_underflowed = compare(ExpressionType::COMPARE_GREATERTHAN, value->Copy(), constant(1.0));
      value = case_when(std::move(has_underflowed), constant(0.0), std::move(value));
    });
  });
}

}  // namespace

void guard_window_frames(duckdb::Binder& /*binder*/, OperatorPtr& plan) {
  duckdb::column_binding_set_t distributions;
  for_each_operator(plan, [&](OperatorPtr& op) {
    if (op->type != OperatorType::LOGICAL_WINDOW) {
      return;
    }
    for (std::size_t i = 0; i < op->expressions.size(); ++i) {
      auto& window = op->expressions[i]->Cast<BoundWindowExpression>();
      if (window.start == duckdb::WindowBoundary::EXPR_FOLLOWING_RANGE) {
        include_peers(window.start_expr, *window.orders[0].expression);
      }
      if (window.end == duckdb::WindowBoundary::EXPR_PRECEDING_RANGE) {
        include_peers(window.end_expr, *window.orders[0].expression);
      }
      if (window.arg_orders.empty()) {
        continue;
      }
      if (window.ignore_nulls) {
        sort_nulls_away(window);
      }
      if (window.GetExpressionType() == ExpressionType::WINDOW_CUME_DIST) {
        distributions.emplace(op->Cast<duckdb::LogicalWindow>().window_index, i);
      }
    }
  });
  if (!distributions.empty()) {
    clamp_underflow(plan, distributions);
  }
}

}  // namespace merganser
