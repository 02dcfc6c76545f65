#include "client/table_definitions.h"

#include <algorithm>
#include <format>

#include "catalog/table_schema.h"
#include "client/catalog_entries.h"
#include "duck/sql_text.h"

namespace merganser {
namespace {

std::string create_table_text(const TableEntry& entry, const TableDefinition& table) {
  const std::string schema = entry.schema == kMainSchema ? "" : readable_name(entry.schema) + '.';
  std::vector<std::string> keys(table.key_columns.size());
  std::ranges::transform(table.key_columns, keys.begin(), readable_name);
  return std::format("{}{}{};", create_table_sql(schema + readable_name(entry.name), table),
                     table.bucket_count == kTableBuckets ? "" : std::format(" WITH (buckets = {})", table.bucket_count),
                     keys.empty() ? "" : std::format(" DISTRIBUTED BY ({})", join(keys)));
}

duckdb::child_list_t<duckdb::LogicalType> columns_from(const std::string& source, Session& session) {
  return session.describe(*session.connection().ExtractStatements("FROM " + source).at(0));
}

std::string definition_in_folder(const TableEntry& table, Session& session) {
  try {
    if (table.stored) {
      return create_table_text(table, table.manifest().definition);
    }
    TableDefinition found;
    const std::string source =
        std::format("{}.{}.{}", kFolderCatalogName, quote_name(table.schema), quote_name(table.name));
    for (const auto& [name, type] : columns_from(source, session)) {
      found.columns.push_back({.name = name, .type = type.ToString()});
    }
    return create_table_text(table, found);
  } catch (const std::exception& exception) {
    // A bad file harms no other table.
    session.throw_if_interrupted();
    const std::string cause =
        std::format("{} cannot be read: {}", readable_name(table.name), duckdb::ErrorData(exception).RawMessage());
    return "-- " + cause.substr(0, cause.find_first_of("\r\n"));
  }
}

}  // namespace

std::vector<std::string> definitions_of_tables(const std::string& name, Session& session) {
  struct Listed {
    std::string name;
    const TableEntry* in_folder;
    std::string definition;
  };
  std::vector<Listed> tables;
  duckdb::ClientContext& context = session.context();
  context.RunFunctionInTransaction([&] {
    for (duckdb::SchemaCatalogEntry& schema : duckdb::Catalog::GetAllSchemas(context)) {
      for (const duckdb::CatalogEntry* entry : users_entries(schema, duckdb::CatalogType::TABLE_ENTRY, context)) {
        if (name.empty() || lower_case(name) == lower_case(entry->name)) {
          const TableEntry* in_folder = session.folder() == nullptr ? nullptr : session.folder()->table_of(*entry);
          tables.push_back({lower_case(entry->name), in_folder, in_folder == nullptr ? entry->ToSQL() : ""});
        }
      }
    }
  });
  std::ranges::stable_sort(tables, {}, &Listed::name);
  std::vector<std::string> definitions;
  definitions.reserve(tables.size());
  for (const Listed& table : tables) {
    definitions.push_back(table.in_folder == nullptr ? std::string(trim(table.definition))
                                                     : definition_in_folder(*table.in_folder, session));
  }
  return definitions;
}

duckdb::child_list_t<duckdb::LogicalType> columns_of_table(const std::string& name, Session& session) {
  return columns_from(quote_name(name), session);
}

}  // namespace merganser
