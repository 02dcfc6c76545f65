// Unpacked pages of the columns that one query scans more than once. They go when the query ends.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "exec/hold/memory.h"

namespace merganser {

// Any thread may call any member.
class KeptPages {
 public:
  // The page's offset, and its file's path and time of change.
  using Key = std::tuple<std::uint64_t, std::string, std::int64_t>;

  explicit KeptPages(MemoryBudget& memory) : memory_(memory) {}

  // Returns false unless a page of that size is kept.
  bool copy_to(const Key& key, std::span<std::uint8_t> out);
  // Does nothing once the pages have taken their share of the memory.
  void keep(Key key, std::span<const std::uint8_t> page);

 private:
  struct Slab {
    Reservation reservation;
    Pages pages;
    std::size_t used = 0;
  };

  std::uint8_t* allocate(std::size_t bytes);

  MemoryBudget& memory_;
  std::mutex mutex_;  // guards the members below
  std::vector<Slab> slabs_;
  std::map<Key, std::span<const std::uint8_t>> pages_;
};

}  // namespace merganser
