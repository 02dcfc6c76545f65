#include "client/table_definitions.h"

#include <algorithm>
#include <format>

#include "client/catalog_entries.h"
#include "duck/sql_text.h"
#include "duckdb/parser/keyword_helper.hpp"

namespace merganser {
namespace {

std::string readable_name(const std::string& name) { return duckdb::KeywordHelper::WriteOptionallyQuoted(name); }

std::string create_table_text(const std::string& name, const std::vector<StoredColumn>& columns,
                              std::vector<std::string> keys) {
  std::vector<std::string> lines;
  lines.reserve(columns.size());
  for (const StoredColumn& column : columns) {
    lines.push_back(std::format("  {} {}{}{}", readable_name(column.name), column.type,
                                column.collation.empty() ? "" : " COLLATE " + column.collation,
                                column.not_null ? " NOT NULL" : ""));
  }
  std::ranges::transform(keys, keys.begin(), readable_name);
  return std::format("CREATE TABLE {} (\n{}\n){};", readable_name(name), join(lines, ",\n"),
                     keys.empty() ? "" : std::format(" DISTRIBUTED BY ({})", join(keys)));
}

duckdb::child_list_t<duckdb::LogicalType> columns_from(const std::string& source, Session& session) {
  return session.describe(*session.connection().ExtractStatements("FROM " + source).at(0));
}

std::string definition_in_folder(const TableEntry& table, Session& session) {
  try {
    if (TableStore::is_stored(table.path())) {
      const Manifest& manifest = session.folder()->snapshot_of(table).manifest();
      return create_table_text(table.name, manifest.columns, manifest.key_columns);
    }
    std::vector<StoredColumn> columns;
    const std::string source = std::format("{}.main.{}", kFolderCatalogName, quote_name(table.name));
    for (const auto& [name, type] : columns_from(source, session)) {
      columns.push_back({.name = name, .type = type.ToString()});
    }
    return create_table_text(table.name, columns, {});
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
