// Presents a small table's string columns as DuckDB dictionaries. The join then emits only codes, and a later
// operator that hashes or computes on those strings does so only once for each entry.
#pragma once

#include <map>
#include <mutex>

#include "exec/hold/memory.h"
#include "exec/keys/vectors.h"

namespace merganser {

class JoinTable;

struct StringDictionary {
  duckdb::buffer_ptr<duckdb::VectorChildBuffer> entries;
  std::vector<std::uint32_t> codes{};  // by row of the table; empty if each row has the entry of its own number
};

// Any thread may use this class.
class StringDictionaries {
 public:
  // Returns the column's dictionary. Returns null if the table is too large for a dictionary, or if memory is short.
  const StringDictionary* of(const JoinTable& table, std::uint32_t column, const LogicalType& type,
                             MemoryBudget& memory);

 private:
  std::mutex mutex_;  // guards the members below
  std::map<std::uint32_t, std::optional<StringDictionary>> made_;
  std::vector<Reservation> reservations_;
};

}  // namespace merganser
