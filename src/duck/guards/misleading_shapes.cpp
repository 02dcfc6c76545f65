// Detects the shapes of plan on which a pass of DuckDB's optimizer is wrong. A plan is still right if any of these
// passes is left out.
#include <algorithm>
#include <set>

#include "duck/guards/guard_list.h"

namespace merganser {
namespace {

using duckdb::WindowBoundary;

bool spans_its_partition(const duckdb::BoundWindowExpression& window) {
  return (window.start == WindowBoundary::UNBOUNDED_PRECEDING || window.start == WindowBoundary::CURRENT_ROW_RANGE) &&
         (window.end == WindowBoundary::UNBOUNDED_FOLLOWING || window.end == WindowBoundary::CURRENT_ROW_RANGE);
}

// Whether a copy of the subtree is sure to give the same rows.
bool is_repeatable_scan(Operator& op) {
  if (op.type == OperatorType::LOGICAL_GET) {
    const std::string& name = op.Cast<duckdb::LogicalGet>().function.name;
    return op.children.empty() &&
           (name == "seq_scan" || name == "read_parquet" || name == "parquet_scan" || name == "range");
  }
  return (op.type == OperatorType::LOGICAL_PROJECTION || op.type == OperatorType::LOGICAL_FILTER) &&
         !has_volatile_expression(op) && is_repeatable_scan(*op.children[0]);
}

bool any_of_plan(OperatorPtr& plan, const std::function<bool(Operator&)>& test) {
  bool found = false;
  for_each_operator(plan, [&](OperatorPtr& op) { found = found || test(*op); });
  return found;
}

bool has_difference_and_range(const duckdb::vector<duckdb::JoinCondition>& conditions) {
  using enum duckdb::ExpressionType;
  const auto has_any = [&](std::initializer_list<duckdb::ExpressionType> types) {
    return std::ranges::find_first_of(conditions, types, {}, &duckdb::JoinCondition::comparison) != conditions.end();
  };
  return has_any({COMPARE_NOTEQUAL, COMPARE_DISTINCT_FROM}) &&
         has_any({COMPARE_LESSTHAN, COMPARE_LESSTHANOREQUALTO, COMPARE_GREATERTHAN, COMPARE_GREATERTHANOREQUALTO});
}

}  // namespace

// The pass takes an ASOF join with an empty side to be empty, even if the join keeps the other side's rows.
bool misleads_empty_result_pullup(OperatorPtr& plan) {
  return any_operator(*plan, [](const Operator& op) {
    return op.type == OperatorType::LOGICAL_ASOF_JOIN &&
           op.Cast<duckdb::LogicalJoin>().join_type != duckdb::JoinType::INNER;
  });
}

// The pass joins a window's input to a grouped copy of that input. The pass ignores a ROWS frame, evaluates random()
// twice, and binds the copy's columns wrongly if the input is itself grouped.
bool misleads_window_self_join(OperatorPtr& plan) {
  const auto would_be_rewritten = [](const ExpressionPtr& expression) {
    const auto& window = expression->Cast<duckdb::BoundWindowExpression>();
    return window.aggregate && window.orders.empty() && !window.partitions.empty();
  };
  const auto is_whole = [](const ExpressionPtr& expression) {
    return spans_its_partition(expression->Cast<duckdb::BoundWindowExpression>());
  };
  return any_of_plan(plan, [&](Operator& op) {
    return op.type == OperatorType::LOGICAL_WINDOW && std::ranges::all_of(op.expressions, would_be_rewritten) &&
           (!std::ranges::all_of(op.expressions, is_whole) || has_volatile_expression(op) ||
            !is_repeatable_scan(*op.children[0]));
  });
}

// The pass moves the extraction of a struct's field down the plan, and there asks for the field by name. The fields of
// an unnamed struct have no names.
bool misleads_unused_columns(OperatorPtr& plan) {
  return any_of_plan(plan, [](Operator& op) {
    bool found = false;
    for_each_expression(op, [&](ExpressionPtr& expression) {
      const duckdb::BoundFunctionExpression* call = as_call(*expression);
      if (call == nullptr || call->children.empty() || call->function.name.find("_extract") == std::string::npos) {
        return;
      }
      const duckdb::LogicalType& type = call->children[0]->return_type;
      found |= type.id() == duckdb::LogicalTypeId::STRUCT && duckdb::StructType::IsUnnamed(type);
    });
    return found;
  });
}

// The pass skips the rows of an OFFSET before nextval() has counted them.
bool misleads_limit_pushdown(OperatorPtr& plan) {
  return any_of_plan(plan, [](Operator& op) {
    if (op.type != OperatorType::LOGICAL_LIMIT) {
      return false;
    }
    if (op.Cast<duckdb::LogicalLimit>().offset_val.Type() == duckdb::LimitNodeType::UNSET) {
      return false;
    }
    for (Operator* below = op.children[0].get(); below->type == OperatorType::LOGICAL_PROJECTION;
         below = below->children[0].get()) {
      if (has_volatile_expression(*below)) {
        return true;
      }
    }
    return false;
  });
}

// The pass renumbers an aggregate's columns, but not in the operators above a materialised CTE.
bool misleads_common_aggregate(OperatorPtr& plan) {
  std::set<duckdb::idx_t> aggregate_tables;
  return any_of_plan(plan, [&](Operator& op) {
    if (op.type == OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
      aggregate_tables.insert(op.Cast<duckdb::LogicalAggregate>().aggregate_index);
    }
    return op.type == OperatorType::LOGICAL_MATERIALIZED_CTE &&
           std::ranges::any_of(op.GetColumnBindings(), [&](const duckdb::ColumnBinding& column) {
             return aggregate_tables.contains(column.table_index);
           });
  });
}

// The pass drops a subquery's join with its outer values if the join has as many conditions as there are such values.
// The pass does not notice when two of those conditions read the same value. And it copies a `<>` to the outer join
// before it finds that a `<` beside it rules the change out.
bool misleads_deliminator(OperatorPtr& plan) {
  return any_operator(*plan, [](const Operator& op) {
    if (op.type != OperatorType::LOGICAL_COMPARISON_JOIN) {
      return false;
    }
    const auto& conditions = op.Cast<duckdb::LogicalComparisonJoin>().conditions;
    for (std::size_t side = 0; side < 2; ++side) {
      const Operator* values = op.children[side].get();
      if (values->type == OperatorType::LOGICAL_FILTER) {
        values = values->children[0].get();
      }
      if (values->type != OperatorType::LOGICAL_DELIM_GET) {
        continue;
      }
      if (values->Cast<duckdb::LogicalDelimGet>().chunk_types.size() != conditions.size()) {
        continue;
      }
      if (has_difference_and_range(conditions)) {
        return true;
      }
      duckdb::column_binding_set_t read;
      for (const duckdb::JoinCondition& condition : conditions) {
        const auto* column = as_column(side == 0 ? *condition.left : *condition.right);
        if (column != nullptr && !read.insert(column->binding).second) {
          return true;
        }
      }
    }
    return false;
  });
}

}  // namespace merganser
