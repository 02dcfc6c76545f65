// Sorts one partition of a table's rows by slot, and fills the directory for that partition's slots. Each thread has
// its own sorter.
#pragma once

#include <vector>

#include "exec/hold/block.h"
#include "exec/join/join_table.h"

namespace merganser {

// A slot with more rows than this is sorted by index word. A shorter slot only guarantees that equal words lie
// together.
inline constexpr std::uint32_t kLongestUnsortedSlot = 32;

class PartitionSorter {
 public:
  PartitionSorter(TableIndex index, std::size_t stride, std::uint32_t slot_count, std::uint8_t* rows, void* directory)
      : index_(index), stride_(stride), slot_count_(slot_count), rows_(rows), directory_(directory) {}

  void sort(RowRange rows, RowRange slots);
  [[nodiscard]] bool found_duplicates() const { return found_duplicates_; }

 private:
  void count_dense(RowRange rows, RowRange slots);
  void count_hashed(RowRange rows, RowRange slots);
  void place_rows(RowRange rows);
  void sort_slot(RowRange rows);

  TableIndex index_;
  std::size_t stride_;
  std::uint32_t slot_count_;
  std::uint8_t* rows_;
  void* directory_;
  bool found_duplicates_ = false;

  Bytes scratch_;
  std::vector<std::uint32_t> row_slots_;  // each row's slot, counted from the partition's first slot
  std::vector<std::uint32_t> next_row_;
  std::vector<std::uint8_t> may_repeat_;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> by_word_;
};

}  // namespace merganser
