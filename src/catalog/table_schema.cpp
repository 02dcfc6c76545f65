#include "catalog/table_schema.h"

#include <format>

#include "catalog/folder_entries.h"
#include "duck/sql_text.h"
#include "duckdb/catalog/catalog_entry/duck_table_entry.hpp"
#include "duckdb/parser/constraints/list.hpp"
#include "duckdb/parser/expression/function_expression.hpp"
#include "duckdb/parser/keyword_helper.hpp"
#include "duckdb/parser/parsed_expression_iterator.hpp"
#include "duckdb/parser/parser.hpp"
#include "duckdb/parser/statement/create_statement.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/parsed_data/bound_create_table_info.hpp"
#include "merganser/error.h"
#include "store/stored_types.h"

namespace merganser {
namespace {

std::string column_sql(const StoredColumn& column) {
  return std::format("{} {}{}{}{}", readable_name(column.name), column.type,
                     column.collation.empty() ? "" : " COLLATE " + column.collation, column.not_null ? " NOT NULL" : "",
                     column.default_value.empty() ? "" : " DEFAULT (" + column.default_value + ')');
}

StoredColumn column_of_twin(const duckdb::ColumnDefinition& column) {
  if (column.Generated()) {
    refuse_feature("generated columns");
  }
  StoredColumn stored = to_stored_column(column.Name(), column.Type());
  if (column.HasDefaultValue()) {
    duckdb::ParsedExpressionIterator::VisitExpression<duckdb::FunctionExpression>(
        column.DefaultValue(), [](const duckdb::FunctionExpression& call) {
          if (lower_case(call.function_name) == "nextval") {
            refuse_feature("a default from a sequence, which would start again in each connection");
          }
        });
    stored.default_value = column.DefaultValue().ToString();
  }
  if (!column.Comment().IsNull()) {
    stored.comment = column.Comment().ToString();
  }
  return stored;
}

}  // namespace

void refuse_feature(std::string_view feature) {
  throw SqlError(std::format("Stored tables do not support {}. A TEMP table behaves as in DuckDB.", feature));
}

std::string readable_name(const std::string& name) { return duckdb::KeywordHelper::WriteOptionallyQuoted(name); }

std::string unique_key_sql(const UniqueKey& key) {
  std::vector<std::string> names(key.columns.size());
  std::ranges::transform(key.columns, names.begin(), readable_name);
  return std::format("{}({})", key.is_primary ? "PRIMARY KEY" : "UNIQUE", join(names));
}

std::string create_table_sql(const std::string& name, const TableDefinition& table) {
  std::vector<std::string> lines;
  std::ranges::transform(table.columns, std::back_inserter(lines), column_sql);
  std::ranges::transform(table.unique_keys, std::back_inserter(lines), unique_key_sql);
  for (const std::string& check : table.checks) {
    lines.push_back("CHECK(" + check + ')');
  }
  return std::format("CREATE TABLE {} (\n  {}\n)", name, join(lines, ",\n  "));
}

duckdb::unique_ptr<duckdb::CreateTableInfo> create_table_info(const std::string& name, const TableDefinition& table,
                                                              duckdb::ClientContext& context) {
  duckdb::Parser parser;
  parser.ParseQuery(create_table_sql(quote_name(name), table));
  auto info = duckdb::unique_ptr_cast<duckdb::CreateInfo, duckdb::CreateTableInfo>(
      std::move(parser.statements.at(0)->Cast<duckdb::CreateStatement>().info));
  const auto binder = duckdb::Binder::CreateBinder(context);
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    duckdb::ColumnDefinition& column = info->columns.GetColumnMutable(duckdb::LogicalIndex(i));
    binder->BindLogicalType(column.TypeMutable());
    if (const std::optional<std::string>& comment = table.columns[i].comment) {
      column.SetComment(duckdb::Value(*comment));
    }
  }
  return info;
}

duckdb::unique_ptr<duckdb::TableCatalogEntry> make_twin(duckdb::unique_ptr<duckdb::CreateInfo> info,
                                                        const std::string& schema, duckdb::ClientContext& context) {
  duckdb::SchemaCatalogEntry& parent = duckdb::Catalog::GetSchema(context, kFolderCatalogName, schema);
  const auto bound = duckdb::Binder::CreateBinder(context)->BindCreateTableInfo(std::move(info), parent);
  return duckdb::make_uniq<duckdb::DuckTableEntry>(parent.ParentCatalog(), parent, *bound);
}

TableDefinition definition_of_twin(const duckdb::TableCatalogEntry& twin) {
  TableDefinition table;
  for (const duckdb::ColumnDefinition& column : twin.GetColumns().Logical()) {
    table.columns.push_back(column_of_twin(column));
  }
  for (const auto& constraint : twin.GetConstraints()) {
    if (constraint->type == duckdb::ConstraintType::NOT_NULL) {
      table.columns.at(constraint->Cast<duckdb::NotNullConstraint>().index.index).not_null = true;
    } else if (constraint->type == duckdb::ConstraintType::CHECK) {
      table.checks.push_back(constraint->Cast<duckdb::CheckConstraint>().expression->ToString());
    } else if (const auto* unique = dynamic_cast<const duckdb::UniqueConstraint*>(constraint.get())) {
      UniqueKey& key = table.unique_keys.emplace_back();
      key.is_primary = unique->IsPrimaryKey();
      for (const duckdb::LogicalIndex column : unique->GetLogicalIndexes(twin.GetColumns())) {
        key.columns.push_back(table.columns.at(column.index).name);
      }
    }
  }
  return table;
}

}  // namespace merganser
