// Keeps DuckDB's optimizer, functions and operators from the faults that they are known to have.

#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace merganser {

void install_guards(duckdb::DatabaseInstance& database);

}  // namespace merganser
