// A small table's strings as DuckDB dictionaries. A join then emits only row numbers, and whatever hashes or computes
// on those strings further on does so once for each row of the table.
#pragma once

#include <map>
#include <mutex>

#include "exec/hold/memory.h"
#include "exec/keys/vectors.h"

namespace merganser {

class JoinTable;

// Any thread may call it.
class StringDictionaries {
 public:
  using Dictionary = duckdb::buffer_ptr<duckdb::VectorChildBuffer>;

  // Null if the table is too large for one, or memory too short.
  Dictionary of(const JoinTable& table, std::uint32_t column, const LogicalType& type, MemoryBudget& memory);

 private:
  std::mutex mutex_;  // guards the rest
  std::map<std::uint32_t, Dictionary> made_;
  std::vector<Reservation> reservations_;
};

}  // namespace merganser
