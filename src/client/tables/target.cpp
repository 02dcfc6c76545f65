#include "client/tables/target.h"

#include <format>

#include "catalog/stand_in.h"
#include "catalog/table_schema.h"
#include "duck/sql_text.h"
#include "duckdb/catalog/catalog_search_path.hpp"
#include "duckdb/main/client_data.hpp"
#include "duckdb/main/database_manager.hpp"
#include "duckdb/parser/statement/list.hpp"
#include "duckdb/parser/tableref/basetableref.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

using duckdb::StatementType;

// These point into the statement.
struct Target {
  const char* verb;
  std::string* catalog;
  std::string* schema;
  const std::string* table;
};

std::optional<Target> target_in(const char* verb, duckdb::TableRef* reference) {
  auto* table = dynamic_cast<duckdb::BaseTableRef*>(reference);
  return table == nullptr ? std::nullopt
                          : std::optional(Target{verb, &table->catalog_name, &table->schema_name, &table->table_name});
}

bool is_table_or_view(duckdb::CatalogType type) {
  return type == duckdb::CatalogType::TABLE_ENTRY || type == duckdb::CatalogType::VIEW_ENTRY;
}

std::optional<Target> target_of(duckdb::SQLStatement& statement) {
  switch (statement.type) {
    case StatementType::INSERT_STATEMENT: {
      auto& insert = statement.Cast<duckdb::InsertStatement>();
      return Target{"INSERT", &insert.catalog, &insert.schema, &insert.table};
    }
    case StatementType::UPDATE_STATEMENT:
      return target_in("UPDATE", statement.Cast<duckdb::UpdateStatement>().table.get());
    case StatementType::DELETE_STATEMENT:
      return target_in("DELETE or TRUNCATE", statement.Cast<duckdb::DeleteStatement>().table.get());
    case StatementType::MERGE_INTO_STATEMENT:
      return target_in("MERGE", statement.Cast<duckdb::MergeIntoStatement>().target.get());
    case StatementType::VACUUM_STATEMENT:
      return target_in("VACUUM", statement.Cast<duckdb::VacuumStatement>().info->ref.get());
    case StatementType::ALTER_STATEMENT: {
      auto& info = *statement.Cast<duckdb::AlterStatement>().info;
      const bool on_table =
          info.type == duckdb::AlterType::SET_COLUMN_COMMENT || is_table_or_view(info.GetCatalogType());
      return on_table ? std::optional(Target{"ALTER or COMMENT", &info.catalog, &info.schema, &info.name})
                      : std::nullopt;
    }
    case StatementType::DROP_STATEMENT: {
      auto& info = *statement.Cast<duckdb::DropStatement>().info;
      const char* verb = info.type == duckdb::CatalogType::TABLE_ENTRY ? "DROP TABLE" : "DROP VIEW";
      return is_table_or_view(info.type) ? std::optional(Target{verb, &info.catalog, &info.schema, &info.name})
                                         : std::nullopt;
    }
    case StatementType::COPY_STATEMENT: {
      auto& info = *statement.Cast<duckdb::CopyStatement>().info;
      return info.is_from ? std::optional(Target{"COPY FROM", &info.catalog, &info.schema, &info.table}) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

std::optional<Target> target_of(const duckdb::SQLStatement& statement) {
  return target_of(const_cast<duckdb::SQLStatement&>(statement));  // NOLINT(*-const-cast): callers only read it
}

void aim(const std::optional<Target>& target) {
  if (target) {
    *target->catalog = kStandInCatalog;
    *target->schema = kStandInSchema;
  }
}

}  // namespace

Lookup look_up(TableName name, Session& session) {
  Lookup lookup;
  duckdb::ClientContext& context = session.context();
  context.RunFunctionInTransaction([&] {
    duckdb::Binder::BindSchemaOrCatalog(context, name.catalog, name.schema);
    const auto entry = duckdb::Catalog::GetEntry(context, name.catalog, name.schema,
                                                 duckdb::EntryLookupInfo(duckdb::CatalogType::TABLE_ENTRY, name.table),
                                                 duckdb::OnEntryNotFound::RETURN_NULL);
    lookup = {.exists = static_cast<bool>(entry), .in_folder = entry ? table_shown_by(*entry) : std::nullopt};
  });
  return lookup;
}

std::optional<TableKey> folder_table_changed_by(const duckdb::SQLStatement& statement, Session& session) {
  const std::optional<Target> target = session.folder() != nullptr ? target_of(statement) : std::nullopt;
  return target ? look_up({*target->catalog, *target->schema, *target->table}, session).in_folder : std::nullopt;
}

TableEntry require_stored(const TableKey& key, const duckdb::SQLStatement& statement, Session& session) {
  const TableEntry& table = session.folder()->transaction().state().tables.at(key);
  if (!table.stored) {
    const std::string schema = table.schema == kMainSchema ? "" : readable_name(table.schema) + '.';
    const std::optional<Target> target = target_of(statement);
    throw SqlError(
        std::format("{} would change \"{}\", and Merganser changes only tables that CREATE TABLE made. "
                    "This copies it to one: CREATE TABLE {} AS FROM {}",
                    target ? target->verb : "This", table.path().string(),
                    schema + readable_name(table.name + "_stored"), schema + readable_name(table.name)));
  }
  return table;
}

std::optional<std::string> folder_schema_for(const duckdb::CreateInfo& info, Session& session) {
  if (session.folder() == nullptr || info.temporary) {
    return std::nullopt;
  }
  std::string catalog = info.catalog;
  std::string schema = info.schema;
  duckdb::ClientContext& context = session.context();
  context.RunFunctionInTransaction([&] {
    if (info.type != duckdb::CatalogType::SCHEMA_ENTRY) {
      duckdb::Binder::BindSchemaOrCatalog(context, catalog, schema);
    }
    duckdb::CatalogSearchPath& path = *duckdb::ClientData::Get(context).catalog_search_path;
    if (schema.empty()) {
      schema = catalog.empty() ? path.GetDefault().schema : path.GetDefaultSchema(context, catalog);
    }
    if (catalog.empty()) {
      catalog = duckdb::DatabaseManager::GetDefaultDatabase(context);
    }
  });
  const bool is_in_folder = lower_case(catalog) == kFolderCatalogName && lower_case(schema) != TEMP_CATALOG;
  return is_in_folder ? std::optional(schema) : std::nullopt;
}

void aim_at_stand_in(duckdb::SQLStatement& statement) {
  aim(target_of(statement));
  if (auto* insert = dynamic_cast<duckdb::InsertStatement*>(&statement)) {
    aim(target_in("INSERT", insert->table_ref.get()));
  }
}

}  // namespace merganser
