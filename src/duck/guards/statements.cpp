// Guards the statements that DuckDB's parser or binder turns into the wrong change to a table.
#include "duck/guards/guard_list.h"
#include "duck/guards/guards.h"
#include "duckdb/catalog/catalog_entry/table_catalog_entry.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/parser/parsed_data/alter_table_info.hpp"
#include "duckdb/parser/statement/alter_statement.hpp"
#include "duckdb/parser/statement/insert_statement.hpp"
#include "duckdb/planner/binder.hpp"

namespace merganser {
namespace {

template <class Info>
Info* alteration(duckdb::SQLStatement& statement) {
  if (statement.type != duckdb::StatementType::ALTER_STATEMENT) {
    return nullptr;
  }
  return dynamic_cast<Info*>(statement.Cast<duckdb::AlterStatement>().info.get());
}

// If IF NOT EXISTS skips the first of ADD COLUMN's three statements, the second overwrites the existing column.
void keep_existing_column(duckdb::vector<duckdb::unique_ptr<duckdb::SQLStatement>>& statements) {
  const auto* addition = statements.empty() ? nullptr : alteration<duckdb::AddColumnInfo>(*statements[0]);
  if (addition != nullptr && addition->if_column_not_exists) {
    join_column_addition(statements);
  }
}

// With ON CONFLICT, DuckDB gives a column its default if the statement spells its name in another case.
void spell_columns_as_declared(duckdb::ClientContext& client, duckdb::InsertStatement& insert) {
  if (!insert.on_conflict_info || insert.columns.empty()) {
    return;
  }
  client.RunFunctionInTransaction([&] {
    std::string catalog = insert.catalog;
    std::string schema = insert.schema;
    duckdb::Binder::BindSchemaOrCatalog(client, catalog, schema);
    const auto entry =
        duckdb::Catalog::GetEntry(client, catalog, schema, {duckdb::CatalogType::TABLE_ENTRY, insert.table},
                                  duckdb::OnEntryNotFound::RETURN_NULL);
    if (!entry || entry->type != duckdb::CatalogType::TABLE_ENTRY) {
      return;
    }
    const duckdb::ColumnList& declared = entry->Cast<duckdb::TableCatalogEntry>().GetColumns();
    for (std::string& name : insert.columns) {
      if (declared.ColumnExists(name)) {
        name = declared.GetColumn(name).Name();
      }
    }
  });
}

}  // namespace

void join_column_addition(duckdb::vector<duckdb::unique_ptr<duckdb::SQLStatement>>& statements) {
  if (statements.size() != 3) {
    return;
  }
  auto* addition = alteration<duckdb::AddColumnInfo>(*statements[0]);
  auto* new_default = alteration<duckdb::SetDefaultInfo>(*statements[2]);
  if (addition != nullptr && new_default != nullptr) {
    addition->new_column.SetDefaultValue(std::move(new_default->expression));
    statements.resize(1);
  }
}

void guard_statements(duckdb::ClientContext& client,
                      duckdb::vector<duckdb::unique_ptr<duckdb::SQLStatement>>& statements) {
  keep_existing_column(statements);
  for (const auto& statement : statements) {
    note_upsert(client, *statement);
    if (statement->type == duckdb::StatementType::INSERT_STATEMENT) {
      spell_columns_as_declared(client, statement->Cast<duckdb::InsertStatement>());
    }
  }
}

}  // namespace merganser
