// Keeps DuckDB's Parquet reader from trusting what a file's footer does not promise.

#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace merganser {

void install_parquet_reader(duckdb::DatabaseInstance& database);

}  // namespace merganser
