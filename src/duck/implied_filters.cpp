#include "duck/implied_filters.h"

#include <algorithm>
#include <map>
#include <set>

#include "duckdb/planner/expression_iterator.hpp"

namespace merganser {
namespace {

using duckdb::BoundConjunctionExpression;
using duckdb::ExpressionType;

// Such a term cannot fail, so it may be tested on rows that the join would have dropped.
bool only_compares(const Expression& term) {
  using enum duckdb::ExpressionClass;
  constexpr std::array kClasses{BOUND_COLUMN_REF, BOUND_CONSTANT, BOUND_COMPARISON, BOUND_BETWEEN, BOUND_CONJUNCTION};
  constexpr std::array kOperators{ExpressionType::COMPARE_IN, ExpressionType::OPERATOR_IS_NULL,
                                  ExpressionType::OPERATOR_IS_NOT_NULL};
  bool compares = std::ranges::count(kClasses, term.GetExpressionClass()) != 0 ||
                  std::ranges::count(kOperators, term.GetExpressionType()) != 0;
  duckdb::ExpressionIterator::EnumerateChildren(term, [&](const Expression& part) { compares &= only_compares(part); });
  return compares;
}

std::set<duckdb::idx_t> tables_in(const Expression& term) {
  std::set<duckdb::idx_t> tables;
  duckdb::ExpressionIterator::VisitExpression<duckdb::BoundColumnRefExpression>(
      term, [&](const duckdb::BoundColumnRefExpression& column) { tables.insert(column.binding.table_index); });
  return tables;
}

void conjoin(ExpressionType conjunction, ExpressionPtr& all, ExpressionPtr term) {
  if (!all) {
    all = std::move(term);
  } else if (all->GetExpressionType() == conjunction) {
    all->Cast<BoundConjunctionExpression>().children.push_back(std::move(term));
  } else {
    all = duckdb::make_uniq<BoundConjunctionExpression>(conjunction, std::move(all), std::move(term));
  }
}

// Returns what the OR asks of that table in all its alternatives, or null if some alternative asks nothing.
ExpressionPtr implied_for(duckdb::idx_t table, const BoundConjunctionExpression& either) {
  ExpressionPtr any;
  for (const ExpressionPtr& alternative : either.children) {
    Expressions terms = expression_list(alternative->Copy());
    duckdb::LogicalFilter::SplitPredicates(terms);
    ExpressionPtr all;
    for (ExpressionPtr& term : terms) {
      if (only_compares(*term) && tables_in(*term) == std::set{table}) {
        conjoin(ExpressionType::CONJUNCTION_AND, all, std::move(term));
      }
    }
    if (!all) {
      return nullptr;
    }
    conjoin(ExpressionType::CONJUNCTION_OR, any, std::move(all));
  }
  return any;
}

}  // namespace

void add_implied_filters(OperatorPtr& plan) {
  for_each_operator(plan, [](OperatorPtr& op) {
    if (op->type != OperatorType::LOGICAL_FILTER) {
      return;
    }
    Expressions& terms = op->expressions;
    duckdb::LogicalFilter::SplitPredicates(terms);
    for (std::size_t t = 0, count = terms.size(); t < count; ++t) {
      const std::set<duckdb::idx_t> tables = tables_in(*terms[t]);
      if (terms[t]->GetExpressionType() != ExpressionType::CONJUNCTION_OR || tables.size() < 2) {
        continue;
      }
      for (const duckdb::idx_t table : tables) {
        ExpressionPtr implied = implied_for(table, terms[t]->Cast<BoundConjunctionExpression>());
        if (implied &&
            std::ranges::none_of(terms, [&](const ExpressionPtr& known) { return known->Equals(*implied); })) {
          terms.push_back(std::move(implied));
        }
      }
    }
  });
}

}  // namespace merganser
