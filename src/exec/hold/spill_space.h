// Keeps a segment's spill files, ours and DuckDB's together, within max_temp_directory_size.

#pragma once

#include <cstdint>
#include <mutex>
#include <string>

namespace duckdb {
class DatabaseInstance;
}

namespace merganser {

// Any thread may call any member.
class SpillSpace {
 public:
  explicit SpillSpace(duckdb::DatabaseInstance& database) : database_(database) {}

  // Call this before writing `bytes` in `folder`. Throws duckdb::OutOfMemoryException if they would exceed the limit.
  void take(std::uint64_t bytes, const std::string& folder);
  void give_back(std::uint64_t bytes) noexcept;

 private:
  duckdb::DatabaseInstance& database_;
  std::mutex mutex_;  // guards the two members below
  std::uint64_t taken_ = 0;
  std::uint64_t free_at_first_spill_ = 0;
};

}  // namespace merganser
