// Presents a small table's string columns as DuckDB dictionaries. The join then emits only row numbers, and a later
// operator that hashes or computes on those strings does so only once for each row of the table.
#pragma once

#include <map>
#include <mutex>

#include "exec/hold/memory.h"
#include "exec/keys/vectors.h"

namespace merganser {

class JoinTable;

// Any thread may use this class.
class StringDictionaries {
 public:
  using Dictionary = duckdb::buffer_ptr<duckdb::VectorChildBuffer>;

  // Returns the column's dictionary. Returns null if the table is too large for a dictionary, or if memory is short.
  Dictionary of(const JoinTable& table, std::uint32_t column, const LogicalType& type, MemoryBudget& memory);

 private:
  std::mutex mutex_;  // guards the members below
  std::map<std::uint32_t, Dictionary> made_;
  std::vector<Reservation> reservations_;
};

}  // namespace merganser
