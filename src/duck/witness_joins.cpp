#include "duck/witness_joins.h"

#include <optional>

#include "duckdb/planner/expression_iterator.hpp"

namespace merganser {
namespace {

using duckdb::ExpressionType;
using duckdb::LogicalComparisonJoin;

void replace_columns(Expressions& terms, duckdb::idx_t table, const Expressions& replacements) {
  for (ExpressionPtr& term : terms) {
    for_each_part(term, [&](ExpressionPtr& part) {
      if (const auto* column = as_column(*part); column != nullptr && column->binding.table_index == table) {
        part = replacements[column->binding.column_index]->Copy();
      }
    });
  }
}

void add_conditions_of(const Operator& op, Expressions& terms) {
  if (op.type == OperatorType::LOGICAL_COMPARISON_JOIN) {
    for (const duckdb::JoinCondition& condition : op.Cast<LogicalComparisonJoin>().conditions) {
      terms.push_back(compare(condition.comparison, condition.left->Copy(), condition.right->Copy()));
    }
  } else if (op.type == OperatorType::LOGICAL_ANY_JOIN) {
    terms.push_back(op.Cast<duckdb::LogicalAnyJoin>().condition->Copy());
  } else if (op.type == OperatorType::LOGICAL_FILTER) {
    for (const ExpressionPtr& term : op.expressions) {
      terms.push_back(term->Copy());
    }
  }
}

bool is_inner_join(const Operator& op) {
  const auto* comparison = dynamic_cast<const LogicalComparisonJoin*>(&op);
  if (op.type == OperatorType::LOGICAL_COMPARISON_JOIN || op.type == OperatorType::LOGICAL_ANY_JOIN) {
    return op.Cast<duckdb::LogicalJoin>().join_type == duckdb::JoinType::INNER &&
           (comparison == nullptr || !comparison->predicate);
  }
  return op.type == OperatorType::LOGICAL_CROSS_PRODUCT;
}

// A subquery that only joins the distinct values of its outer columns with rows that do not depend on them.
struct PlainSubquery {
  OperatorPtr* outer_values = nullptr;  // a DELIM_GET
  OperatorPtr* rows = nullptr;
  Expressions terms;     // over the outer values and the rows
  Expressions compared;  // what each of the outer join's conditions reads of those
};

std::optional<PlainSubquery> plain_subquery_of(LogicalComparisonJoin& outer_join) {
  PlainSubquery subquery;
  for (const duckdb::JoinCondition& condition : outer_join.conditions) {
    subquery.compared.push_back(condition.right->Copy());
  }
  Operator* op = outer_join.children[1].get();
  for (; op->type == OperatorType::LOGICAL_PROJECTION || op->type == OperatorType::LOGICAL_FILTER;
       op = op->children[0].get()) {
    add_conditions_of(*op, subquery.terms);
    if (const auto* projection = dynamic_cast<const duckdb::LogicalProjection*>(op)) {
      replace_columns(subquery.terms, projection->table_index, projection->expressions);
      replace_columns(subquery.compared, projection->table_index, projection->expressions);
    }
  }
  if (!is_inner_join(*op)) {
    return std::nullopt;
  }
  add_conditions_of(*op, subquery.terms);
  const auto reads_outer_values = [](const Operator& side) {
    return any_operator(side, [](const Operator& below) { return below.type == OperatorType::LOGICAL_DELIM_GET; });
  };
  const std::size_t values_side = reads_outer_values(*op->children[0]) ? 0 : 1;
  subquery.rows = &op->children[1 - values_side];
  subquery.outer_values = &op->children[values_side];
  if ((*subquery.outer_values)->type == OperatorType::LOGICAL_FILTER) {
    add_conditions_of(**subquery.outer_values, subquery.terms);
    subquery.outer_values = (*subquery.outer_values)->children.data();
  }
  if ((*subquery.outer_values)->type != OperatorType::LOGICAL_DELIM_GET || reads_outer_values(**subquery.rows) ||
      std::ranges::any_of(subquery.terms, &Expression::IsVolatile) ||
      std::ranges::any_of(subquery.compared, &Expression::IsVolatile)) {
    return std::nullopt;
  }
  duckdb::LogicalFilter::SplitPredicates(subquery.terms);
  return subquery;
}

bool compares_sides(const Expression& term, duckdb::idx_t values_table) {
  bool reads_values = false;
  bool reads_rows = false;
  duckdb::ExpressionIterator::VisitExpression<duckdb::BoundColumnRefExpression>(
      term, [&](const duckdb::BoundColumnRefExpression& column) {
        (column.binding.table_index == values_table ? reads_values : reads_rows) = true;
      });
  return reads_values && reads_rows;
}

bool is_equality(const Expression& term) {
  return term.GetExpressionType() == ExpressionType::COMPARE_EQUAL ||
         term.GetExpressionType() == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
}

// Whether the join's first conditions give each outer row exactly its own outer values.
bool pairs_rows_with_own_values(const LogicalComparisonJoin& join, const PlainSubquery& subquery, duckdb::idx_t table) {
  const Expressions& columns = join.duplicate_eliminated_columns;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const auto* value = c < join.conditions.size() ? as_column(*subquery.compared[c]) : nullptr;
    if (value == nullptr || value->binding != duckdb::ColumnBinding(table, c) ||
        join.conditions[c].comparison != ExpressionType::COMPARE_NOT_DISTINCT_FROM ||
        !join.conditions[c].left->Equals(*columns[c])) {
      return false;
    }
  }
  return !columns.empty();
}

OperatorPtr join_on(duckdb::Binder& binder, duckdb::JoinType type, OperatorPtr left, OperatorPtr right,
                    Expressions terms) {
  auto all = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(ExpressionType::CONJUNCTION_AND);
  all->children = std::move(terms);
  return LogicalComparisonJoin::CreateJoin(binder.context, type, duckdb::JoinRefType::REGULAR, std::move(left),
                                           std::move(right), std::move(all));
}

void rewrite_subquery_join(duckdb::Binder& binder, OperatorPtr& op) {
  auto& join = op->Cast<LogicalComparisonJoin>();
  std::optional<PlainSubquery> subquery = plain_subquery_of(join);
  if (!subquery) {
    return;
  }
  const duckdb::idx_t table = (*subquery->outer_values)->Cast<duckdb::LogicalDelimGet>().table_index;
  const std::size_t value_count = join.duplicate_eliminated_columns.size();
  Expressions& terms = subquery->terms;
  // A mark join keeps its distinct values either way, and with equalities alone those make no pair in vain.
  const auto gains = [&](const ExpressionPtr& term) {
    return compares_sides(*term, table) && !(join.join_type == duckdb::JoinType::MARK && is_equality(*term));
  };
  if (!pairs_rows_with_own_values(join, *subquery, table) || std::ranges::none_of(terms, gains)) {
    return;
  }
  if (join.join_type != duckdb::JoinType::MARK) {
    for (std::size_t c = value_count; c < join.conditions.size(); ++c) {
      terms.push_back(
          compare(join.conditions[c].comparison, std::move(join.conditions[c].left), std::move(subquery->compared[c])));
    }
    replace_columns(terms, table, join.duplicate_eliminated_columns);
    op = join_on(binder, join.join_type, std::move(join.children[0]), std::move(*subquery->rows), std::move(terms));
    return;
  }
  // A mark join with an inequality could give NULL, so the outer join stays. The mark of an IN needs the rows' values.
  if (join.conditions.size() == value_count) {
    // The projection keeps DuckDB's own pass from merging the two joins.
    Expressions own_columns = columns_of(**subquery->outer_values);
    OperatorPtr values =
        project(std::move(*subquery->outer_values), binder.GenerateTableIndex(), std::move(own_columns));
    const Expressions columns = columns_of(*values);
    replace_columns(terms, table, columns);
    for (std::size_t c = 0; c < value_count; ++c) {
      join.conditions[c].right = columns[c]->Copy();
    }
    join.children[1] =
        join_on(binder, duckdb::JoinType::SEMI, std::move(values), std::move(*subquery->rows), std::move(terms));
  }
}

}  // namespace

void stop_at_first_witness(duckdb::Binder& binder, OperatorPtr& plan) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    if (op->type != OperatorType::LOGICAL_DELIM_JOIN) {
      return;
    }
    using enum duckdb::JoinType;
    const auto& join = op->Cast<LogicalComparisonJoin>();
    if ((join.join_type == SEMI || join.join_type == ANTI || join.join_type == MARK) && !join.predicate) {
      rewrite_subquery_join(binder, op);
    }
  });
}

}  // namespace merganser
