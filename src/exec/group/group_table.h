// One thread's table of groups.
//
// The rows of a batch first find their groups by comparing only half of each hash. Their keys are then checked, a
// column at a time. The rare row that found another key's group looks again, comparing its whole hash. If two keys
// share the whole hash, the key that came first keeps that hash, and the other key's row tries a further hash derived
// from it.
#pragma once

#include "duckdb/common/types/string_heap.hpp"
#include "exec/group/group_shape.h"
#include "exec/hold/block.h"
#include "exec/hold/memory.h"
#include "exec/join/pairs.h"

namespace merganser {

class GroupTable {
 public:
  GroupTable(const GroupShape& shape, MemoryBudget& memory);
  GroupTable(const GroupTable&) = delete;
  GroupTable& operator=(const GroupTable&) = delete;
  GroupTable(GroupTable&&) = delete;
  GroupTable& operator=(GroupTable&&) = delete;
  ~GroupTable() { destroy_states(); }  // NOLINT(bugprone-exception-escape): freeing states does not throw

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::uint64_t bytes() const;

  // Creates an empty group for each of these keys.
  void add_keys(DataChunk& keys) { find_groups(keys); }
  void add_input(DataChunk& input);
  void add_partial(DataChunk& partial);
  // These two functions fill a freshly reset chunk with at most a batch of groups. The strings point into the table.
  void read_partial(RowRange groups, DataChunk& out) const;
  void read_final(RowRange groups, DataChunk& out);
  void clear(bool frees_memory);

  // A dense table has a row for every key within the shape's dense_key_bounds, and finds it by the key's offset.
  // This makes an empty table dense. It returns false if the memory for that is not free.
  bool become_dense();
  [[nodiscard]] bool is_dense() const { return is_dense_; }
  // Returns false, and adds nothing, if a key lies outside the bounds.
  bool add_dense_input(DataChunk& input);
  // Moves a dense table's groups together, so that they can be read. Clear the table before adding to it again.
  void pack_dense_rows();

 private:
  struct Slot {
    std::uint32_t tag;
    std::uint32_t group;  // the group's index plus one, or 0 if the slot is free
  };

  void make_room(idx_t new_groups);
  void find_groups(DataChunk& rows);
  idx_t claim_slots_by_runs(const std::uint64_t* hashes, idx_t count);
  template <bool kWholeHash>
  idx_t claim_slots(const std::uint64_t* hashes, const std::uint32_t* rows_to_find, idx_t count);
  void store_keys(idx_t fresh_count);
  idx_t find_strangers(idx_t count);
  void update_states(DataChunk& input);
  void point_at_states(std::uint32_t offset, idx_t count);
  void update(const GroupShape::Call& call, Vector* arguments, idx_t count);
  void update_filtered(const GroupShape::Call& call, DataChunk& input);
  void destroy_states();
  void read_keys(RowRange groups, DataChunk& out) const;
  [[nodiscard]] std::uint8_t* row(std::uint32_t group) const {
    return rows_.data() + (std::size_t{group} * shape_.stride);
  }

  const GroupShape& shape_;
  MemoryBudget& memory_;
  Reservation reservation_;
  Pages rows_;
  Pages slots_;
  std::uint32_t capacity_ = 0;  // a power of two; there are twice as many slots
  std::uint32_t size_ = 0;
  bool is_dense_ = false;
  duckdb::StringHeap strings_;
  duckdb::ArenaAllocator arena_;
  // Estimates of what the states have taken from the heap, which DuckDB does not count.
  std::uint64_t heap_bytes_per_group_ = 0;
  std::uint64_t kept_value_bytes_ = 0;

  KeyBatch keys_;
  std::vector<UnifiedVectorFormat> key_columns_;
  Batch<std::uint8_t*> found_{};  // each input row's group
  Batch<std::uint32_t> fresh_{};  // the input rows that created a group
  Positions retries_{};
  Vector states_{LogicalType::POINTER};
  std::vector<std::uint64_t> incoming_states_;
};

}  // namespace merganser
