// Keeps DuckDB's catalog and the data folder's tables, schemas, views and macros in step.
//
// Each table is a view over merganser_table(…), which becomes a scan of the table's files when a statement binds it. So
// only the tables that a statement uses are opened, and a bad file harms no other table. A stored definition is an
// ordinary entry with a tag. DuckDB changes those itself, and the difference is then recorded in the folder.
#pragma once

#include <map>
#include <optional>

#include "duckdb/catalog/catalog_entry.hpp"
#include "duckdb/parser/parsed_data/create_info.hpp"
#include "store/folder_transaction.h"

namespace merganser {

inline constexpr const char* kFolderCatalogName = "memory";
inline constexpr const char* kTableFunctionName = "merganser_table";

// These three need a transaction. A session's own entry hides the folder's of the same name.
void show_state(const FolderState& state, duckdb::ClientContext& context);
// DuckDB's id of each stored definition's entry, which changes whenever the entry does.
using EntryVersions = std::map<DefinitionKey, duckdb::idx_t>;
[[nodiscard]] EntryVersions stored_entries(duckdb::ClientContext& context);
void record_changes(const EntryVersions& before, duckdb::ClientContext& context, FolderTransaction& transaction);

// Makes the schema last, unless it does already. Needs a transaction.
void store_schema(const std::string& name, duckdb::ClientContext& context, FolderTransaction& transaction);
// Has record_changes() store the entry that DuckDB makes from this.
void mark_as_stored(duckdb::CreateInfo& info);

[[nodiscard]] std::optional<TableKey> table_shown_by(const duckdb::CatalogEntry& entry);
// Whether the entry shows a table or a stored definition.
[[nodiscard]] bool is_from_folder(const duckdb::CatalogEntry& entry);

}  // namespace merganser
