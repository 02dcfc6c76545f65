#include "client/writes/write_query.h"

#include <format>

#include "duckdb/parser/expression/case_expression.hpp"
#include "duckdb/parser/expression/cast_expression.hpp"
#include "duckdb/parser/expression/columnref_expression.hpp"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/expression/function_expression.hpp"
#include "duckdb/parser/expression/operator_expression.hpp"
#include "duckdb/parser/parser.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/tableref/subqueryref.hpp"
#include "store/stored_types.h"

namespace merganser {
namespace {

using duckdb::make_uniq;
using Expression = duckdb::unique_ptr<duckdb::ParsedExpression>;

std::string source_column(std::size_t position) { return std::format("merganser_{}", position); }

Expression checked_for_null(Expression value, const std::string& table, const std::string& column) {
  duckdb::vector<Expression> message;
  message.push_back(
      make_uniq<duckdb::ConstantExpression>(std::format("NOT NULL constraint failed: {}.{}", table, column)));
  auto checked = make_uniq<duckdb::CaseExpression>();
  duckdb::CaseCheck& check = checked->case_checks.emplace_back();
  check.when_expr = make_uniq<duckdb::OperatorExpression>(duckdb::ExpressionType::OPERATOR_IS_NULL, value->Copy());
  check.then_expr = make_uniq<duckdb::FunctionExpression>("system", "main", "error", std::move(message));
  checked->else_expr = std::move(value);
  return checked;
}

Expression value_to_store(const std::string& table, const StoredColumn& column, std::optional<std::size_t> position,
                          duckdb::ClientContext& context) {
  const duckdb::LogicalType declared = declared_type(column, context);
  Expression value = make_uniq<duckdb::ConstantExpression>(duckdb::Value());
  if (position) {
    value = make_uniq<duckdb::ColumnRefExpression>(source_column(*position));
  }
  value = make_uniq<duckdb::CastExpression>(declared, std::move(value));
  if (column.not_null) {
    value = checked_for_null(std::move(value), table, column.name);
  }
  value = make_uniq<duckdb::CastExpression>(file_type(declared), std::move(value));
  value->SetAlias(column.name);
  return value;
}

}  // namespace

Select detach_query(const duckdb::QueryNode& query, const duckdb::SQLStatement& whole) {
  auto select = make_uniq<duckdb::SelectStatement>();
  select->node = query.Copy();
  select->query = whole.query;
  select->named_param_map = whole.named_param_map;
  return select;
}

Select empty_query(const duckdb::SQLStatement& whole) {
  duckdb::Parser parser;
  parser.ParseQuery("SELECT 1 WHERE false");
  return detach_query(*parser.statements.at(0)->Cast<duckdb::SelectStatement>().node, whole);
}

Select rows_to_store(Select source, const std::string& table, const std::vector<StoredColumn>& columns,
                     const std::vector<std::optional<std::size_t>>& positions, duckdb::ClientContext& context) {
  auto node = make_uniq<duckdb::SelectNode>();
  duckdb::vector<std::string> aliases;
  context.RunFunctionInTransaction([&] {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      node->select_list.push_back(value_to_store(table, columns[i], positions[i], context));
      if (positions[i]) {
        aliases.push_back(source_column(aliases.size()));
      }
    }
  });
  auto inner = make_uniq<duckdb::SelectStatement>();
  inner->node = std::move(source->node);
  node->from_table = make_uniq<duckdb::SubqueryRef>(std::move(inner));
  node->from_table->column_name_alias = std::move(aliases);
  source->node = std::move(node);
  return source;
}

}  // namespace merganser
