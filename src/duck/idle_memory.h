// The coordinator's database and segment 0's share one limit by taking turns.
#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace merganser {

// Spills temporary tables and drops cached files until an eighth of the limit is in use, or the rest is pinned.
void shed_idle_memory(duckdb::DatabaseInstance& database);

}  // namespace merganser
