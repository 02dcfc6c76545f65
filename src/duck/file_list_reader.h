// Makes DuckDB's readers of Parquet, CSV and JSON treat a list of files that differ as one table.

#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace merganser {

void install_file_list_reader(duckdb::DatabaseInstance& database);

}  // namespace merganser
