// Finds which table of the data folder a statement creates or changes.
#pragma once

#include <optional>
#include <string>

#include "client/session.h"

namespace merganser {

struct TableName {
  std::string catalog;
  std::string schema;
  std::string table;
};

struct Lookup {
  bool exists = false;  // as a table or a view, anywhere
  std::optional<TableKey> in_folder{};
};

[[nodiscard]] Lookup look_up(TableName name, Session& session);

// The existing table that the statement changes, if it is in the data folder.
[[nodiscard]] std::optional<TableKey> folder_table_changed_by(const duckdb::SQLStatement& statement, Session& session);
// Returns the table, if it is a stored one. For the user's own files, throws an SqlError that says how to store them.
[[nodiscard]] TableEntry require_stored(const TableKey& key, const duckdb::SQLStatement& statement, Session& session);

// The schema that the new entry goes to, unless that is a temporary one or one of an attached database.
[[nodiscard]] std::optional<std::string> folder_schema_for(const duckdb::CreateInfo& info, Session& session);

// Makes an INSERT, UPDATE, DELETE, MERGE or COPY FROM write to the stand-in.
void aim_at_stand_in(duckdb::SQLStatement& statement);

}  // namespace merganser
