#include "catalog/stand_in.h"

#include "catalog/folder_entries.h"
#include "catalog/table_schema.h"
#include "duckdb/catalog/catalog_entry/duck_schema_entry.hpp"
#include "duckdb/catalog/duck_catalog.hpp"
#include "duckdb/main/attached_database.hpp"
#include "duckdb/main/connection.hpp"
#include "duckdb/main/database_manager.hpp"
#include "duckdb/parser/constraints/unique_constraint.hpp"
#include "duckdb/parser/parsed_data/attach_info.hpp"
#include "duckdb/parser/parsed_data/create_schema_info.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "duckdb/storage/table_storage_info.hpp"

namespace merganser {
namespace {

class StandInSchema : public duckdb::DuckSchemaEntry {
 public:
  using DuckSchemaEntry::DuckSchemaEntry;

  duckdb::optional_ptr<CatalogEntry> LookupEntry(duckdb::CatalogTransaction /*transaction*/,
                                                 const duckdb::EntryLookupInfo& lookup) override {
    return lookup.GetCatalogType() == duckdb::CatalogType::TABLE_ENTRY ? stand_in : nullptr;
  }

  CatalogEntry* stand_in = nullptr;
};

// It goes through a connection of its own, which no rollback undoes.
void attach_stand_ins(duckdb::DatabaseInstance& database) {
  const duckdb::Connection connection(database);
  connection.context->RunFunctionInTransaction([&] {
    duckdb::AttachInfo info;
    info.name = kStandInCatalog;
    info.path = IN_MEMORY_PATH;
    duckdb::AttachOptions options(database.config.options);
    options.visibility = duckdb::AttachVisibility::HIDDEN;
    auto& catalog = database.GetDatabaseManager()
                        .AttachDatabase(*connection.context, info, options)
                        ->GetCatalog()
                        .Cast<duckdb::DuckCatalog>();
    duckdb::CreateSchemaInfo schema;
    schema.schema = kStandInSchema;
    catalog.GetSchemaCatalogSet().CreateEntry(duckdb::CatalogTransaction::GetSystemTransaction(database),
                                              kStandInSchema, duckdb::make_uniq<StandInSchema>(catalog, schema), {});
  });
}

struct StandInScan : duckdb::TableFunctionData {
  explicit StandInScan(duckdb::TableCatalogEntry& scanned) : table(scanned) {}
  duckdb::TableCatalogEntry& table;
};

}  // namespace

std::unique_ptr<StandInTable> StandInTable::make(const std::string& schema, const std::string& name,
                                                 const TableDefinition& table, duckdb::ClientContext& context) {
  if (!duckdb::DatabaseManager::Get(context).GetDatabase(kStandInCatalog)) {
    attach_stand_ins(*context.db);
  }
  std::unique_ptr<StandInTable> stand_in;
  context.RunFunctionInTransaction([&] {
    auto& targets = dynamic_cast<StandInSchema&>(duckdb::Catalog::GetSchema(context, kStandInCatalog, kStandInSchema));
    stand_in = std::make_unique<StandInTable>(duckdb::Catalog::GetSchema(context, kFolderCatalogName, schema),
                                              *create_table_info(name, table, context), targets.stand_in);
  });
  return stand_in;
}

StandInTable::StandInTable(duckdb::SchemaCatalogEntry& parent, duckdb::CreateTableInfo& info, CatalogEntry*& slot)
    : TableCatalogEntry(parent.ParentCatalog(), parent, info), slot_(slot) {
  slot_ = this;
}

duckdb::unique_ptr<duckdb::BaseStatistics> StandInTable::GetStatistics(duckdb::ClientContext& /*context*/,
                                                                       duckdb::column_t /*column*/) {
  return nullptr;
}

duckdb::TableFunction StandInTable::GetScanFunction(duckdb::ClientContext& /*context*/,
                                                    duckdb::unique_ptr<duckdb::FunctionData>& data) {
  data = duckdb::make_uniq<StandInScan>(*this);
  duckdb::TableFunction scan("merganser_stand_in", {}, nullptr);
  scan.projection_pushdown = true;
  scan.get_bind_info = [](duckdb::optional_ptr<duckdb::FunctionData> bound) {
    return duckdb::BindInfo(bound->Cast<StandInScan>().table);
  };
  return scan;
}

duckdb::TableStorageInfo StandInTable::GetStorageInfo(duckdb::ClientContext& /*context*/) {
  duckdb::TableStorageInfo storage;
  for (const auto& constraint : constraints) {
    if (const auto* key = dynamic_cast<const duckdb::UniqueConstraint*>(constraint.get())) {
      duckdb::IndexInfo& index = storage.index_info.emplace_back();
      index.is_unique = true;
      index.is_primary = key->IsPrimaryKey();
      for (const duckdb::LogicalIndex column : key->GetLogicalIndexes(columns)) {
        index.column_set.insert(column.index);
      }
    }
  }
  return storage;
}

void StandInTable::BindUpdateConstraints(duckdb::Binder& /*binder*/, duckdb::LogicalGet& get,
                                         duckdb::LogicalProjection& projection, duckdb::LogicalUpdate& update,
                                         duckdb::ClientContext& /*context*/) {
  for (const duckdb::PhysicalIndex column : update.columns) {
    assigned_.insert(column.index);
  }
  const auto reference = [](const duckdb::ColumnDefinition& column, duckdb::idx_t table, duckdb::idx_t place) {
    return duckdb::make_uniq<duckdb::BoundColumnRefExpression>(column.Type(), duckdb::ColumnBinding(table, place));
  };
  for (const duckdb::ColumnDefinition& column : columns.Physical()) {
    if (std::ranges::count(update.columns, column.Physical()) == 0) {
      update.columns.push_back(column.Physical());
      update.expressions.push_back(reference(column, projection.table_index, projection.expressions.size()));
      projection.expressions.push_back(reference(column, get.table_index, get.GetColumnIds().size()));
      get.AddColumnId(column.Logical().index);
    }
  }
}

}  // namespace merganser
