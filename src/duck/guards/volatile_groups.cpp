// DuckDB moves a filter on a grouping key below the aggregate, and there evaluates the key's expression a second time.
// With random() or nextval(), the filter then tests another value. DuckDB does not do so through a projection, so this
// guard computes the keys in a projection below the aggregate.
#include <algorithm>

#include "duck/guards/guard_list.h"

namespace merganser {

void guard_volatile_groups(duckdb::Binder& binder, OperatorPtr& plan) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    if (op->type != OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
      return;
    }
    Expressions& groups = op->Cast<duckdb::LogicalAggregate>().groups;
    if (std::ranges::none_of(groups, &Expression::IsVolatile)) {
      return;
    }

    const duckdb::idx_t table = binder.GenerateTableIndex();
    Expressions inputs;
    const auto compute_below = [&](ExpressionPtr& expression) {
      ExpressionPtr column = duckdb::make_uniq<duckdb::BoundColumnRefExpression>(
          expression->GetName(), expression->return_type, duckdb::ColumnBinding(table, inputs.size()));
      inputs.push_back(std::exchange(expression, std::move(column)));
    };
    std::ranges::for_each(groups, compute_below);
    for (ExpressionPtr& aggregate : op->expressions) {
      for_each_part(aggregate, [&](ExpressionPtr& part) {
        if (as_column(*part) != nullptr) {
          compute_below(part);
        }
      });
    }
    op->children[0] = project(std::move(op->children[0]), table, std::move(inputs));
  });
}

}  // namespace merganser
