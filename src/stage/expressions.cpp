#include "stage/expressions.h"

#include <numeric>

#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"

namespace merganser {
namespace {

using duckdb::BoundReferenceExpression;

constexpr double kAssumedStringBytes = 20;

}  // namespace

bool is_plain_integer(const LogicalType& type) {
  return type.IsIntegral() && type.IsSigned() && duckdb::GetTypeIdSize(type.InternalType()) <= sizeof(std::int64_t);
}

bool widens(const LogicalType& from, const LogicalType& to) {
  if (!from.IsIntegral() || !to.IsIntegral()) {
    return false;
  }
  const idx_t width = duckdb::GetTypeIdSize(to.InternalType());
  return width <= sizeof(std::int64_t) && width > duckdb::GetTypeIdSize(from.InternalType()) &&
         (to.IsSigned() || from.IsUnsigned());
}

double assumed_row_bytes(const Types& types) {
  double bytes = 0;
  for (const std::uint32_t width : column_widths(types)) {
    bytes += width != 0 ? width : kAssumedStringBytes;
  }
  return bytes;
}

ExpressionPtr column_ref(const Types& types, Column column) {
  return duckdb::make_uniq<BoundReferenceExpression>(types[column], column);
}

Expressions column_refs(const Types& types, std::size_t count) {
  Expressions refs;
  for (Column column = 0; column < count; ++column) {
    refs.push_back(column_ref(types, column));
  }
  return refs;
}

Expressions copy_all(const Expressions& expressions) {
  Expressions copies;
  for (const ExpressionPtr& expression : expressions) {
    copies.push_back(expression->Copy());
  }
  return copies;
}

ExpressionPtr conjunction_of(Expressions terms) {
  if (terms.size() < 2) {
    return terms.empty() ? nullptr : std::move(terms[0]);
  }
  auto all = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(duckdb::ExpressionType::CONJUNCTION_AND);
  all->children = std::move(terms);
  return all;
}

std::optional<Column> plain_column(const Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_REF) {
    return std::nullopt;
  }
  return expression.Cast<BoundReferenceExpression>().index;
}

std::optional<Column> source_column(const Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_CAST) {
    return plain_column(expression);
  }
  const Expression& input = *expression.Cast<duckdb::BoundCastExpression>().child;
  return widens(input.return_type, expression.return_type) ? source_column(input) : std::nullopt;
}

void for_each_column(const Expression& expression, const std::function<void(Column)>& visit) {
  duckdb::ExpressionIterator::VisitExpression<BoundReferenceExpression>(
      expression, [&](const BoundReferenceExpression& ref) { visit(ref.index); });
}

void renumber_columns(ExpressionPtr& expression, const std::function<Column(Column)>& renumber) {
  duckdb::ExpressionIterator::VisitExpressionMutable<BoundReferenceExpression>(
      expression, [&](BoundReferenceExpression& ref, ExpressionPtr&) { ref.index = renumber(ref.index); });
}

void swap_column_sides(ExpressionPtr& condition, Column first_count, Column second_count) {
  renumber_columns(condition,
                   [&](Column column) { return column < first_count ? column + second_count : column - first_count; });
}

std::vector<Column> mapped_columns(const duckdb::vector<idx_t>& map, std::size_t input_count) {
  std::vector<Column> columns(map.begin(), map.end());
  if (!map.empty()) {
    return columns;
  }
  columns.resize(input_count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

ColumnSources identity_sources(std::size_t count) {
  const std::vector<Column> columns = mapped_columns({}, count);
  return {columns.begin(), columns.end()};
}

}  // namespace merganser
