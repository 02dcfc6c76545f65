#include "client/tables/key_checks.h"

#include <format>

#include "client/tables/table_files.h"
#include "duck/sql_text.h"

namespace merganser {

void check_unique_key(const TableEntry& table, const UniqueKey& key, Select new_rows, Session& session) {
  const TableDefinition& definition = table.manifest().definition;
  std::vector<std::string> columns, has_value;
  for (const std::string& name : key.columns) {
    columns.push_back(quote_name(definition.columns[definition.position_of(name)].name_in_files()));
    has_value.push_back(columns.back() + " IS NOT NULL");
  }
  const std::string sql = std::format(
      "SELECT {0} FROM all_rows {1} WHERE {2} GROUP BY {0} HAVING system.main.count_star() > 1 LIMIT 1", join(columns),
      new_rows ? std::format("SEMI JOIN new_rows USING ({})", join(columns)) : "", join(has_value, " AND "));
  session.follow_up("check of the key " + join(key.columns));
  const Rows repeated = session.collect(
      query_over(sql, "all_rows", scan_files_of(table, ScanForm::kAsStored, session), "new_rows", std::move(new_rows)));
  if (const auto row = repeated->Fetch()) {
    std::vector<std::string> values;
    values.reserve(key.columns.size());
    for (std::size_t i = 0; i < key.columns.size(); ++i) {
      values.push_back(key.columns[i] + ": " + row->GetValue(i, 0).ToString());
    }
    throw duckdb::ConstraintException(std::format("Duplicate key \"{}\" violates {} constraint.", join(values),
                                                  key.is_primary ? "primary key" : "unique"));
  }
  session.folder()->transaction().use_of(table.key()).checked_keys = true;
}

void check_not_null(const TableEntry& table, const StoredColumn& column, Session& session) {
  const std::string sql =
      std::format("SELECT 1 FROM all_rows WHERE {} IS NULL LIMIT 1", quote_name(column.name_in_files()));
  session.follow_up("check for NULLs in " + column.name);
  if (session.collect(query_over(sql, "all_rows", scan_files_of(table, ScanForm::kAsStored, session)))->Fetch()) {
    throw duckdb::ConstraintException(std::format("NOT NULL constraint failed: {}.{}", table.name, column.name));
  }
}

}  // namespace merganser
