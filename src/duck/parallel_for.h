// Runs work on a segment's own threads, outside any DuckDB pipeline.
#pragma once

#include <cstddef>
#include <functional>

namespace duckdb {
class ClientContext;
}

namespace merganser {

[[nodiscard]] std::size_t thread_count(duckdb::ClientContext& client);

// Calls `work(0)` to `work(tasks - 1)`, on this thread too, and rethrows the first error.
void parallel_for(duckdb::ClientContext& client, std::size_t tasks, const std::function<void(std::size_t)>& work);

}  // namespace merganser
