// Converts between a stored table's definition and DuckDB's.
#pragma once

#include "duckdb/catalog/catalog_entry/table_catalog_entry.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "store/manifest.h"

namespace merganser {

// A CREATE TABLE statement in DuckDB's own SQL, with no semicolon. `name` is in SQL too.
[[nodiscard]] std::string create_table_sql(const std::string& name, const TableDefinition& table);
// Such as "PRIMARY KEY(a, b)".
[[nodiscard]] std::string unique_key_sql(const UniqueKey& key);
[[nodiscard]] std::string readable_name(const std::string& name);

// These three need a transaction.
[[nodiscard]] duckdb::unique_ptr<duckdb::CreateTableInfo> create_table_info(const std::string& name,
                                                                            const TableDefinition& table,
                                                                            duckdb::ClientContext& context);
// An empty table that no catalog lists. Making or altering it raises DuckDB's own errors.
[[nodiscard]] duckdb::unique_ptr<duckdb::TableCatalogEntry> make_twin(duckdb::unique_ptr<duckdb::CreateInfo> info,
                                                                      const std::string& schema,
                                                                      duckdb::ClientContext& context);
// Says nothing of the files. Throws an SqlError if the table has what a stored table cannot.
[[nodiscard]] TableDefinition definition_of_twin(const duckdb::TableCatalogEntry& twin);

[[noreturn]] void refuse_feature(std::string_view feature);

}  // namespace merganser
