// A join's table: the build side's rows, the index over them, and the memory reserved for both.
//
// Suppose that the build keys are 7, 5 and 7. Dense integer keys are their own slots, so there are slots for 5, 6 and
// 7. The rows are stored in the order 5, 7, 7, and the directory is 0, 1, 1, 3. Key 7 is in slot 2, so its rows run
// from directory entry 2 to entry 3: from row 1 up to, but not including, row 3.
//
// Other keys find their slot by hash, in an unchained table (Birler, Schmidt, Fent and Neumann, DaMoN 2024). A slot's
// rows lie together, and so do the rows with equal hashes within a slot, so duplicates form a range. A directory entry
// then holds where its slot ends, and a small Bloom filter of the slot's hashes. Rows whose NULL key cannot match come
// after all the slots.
//
// Once the table is built, only its match flags and its dictionaries change. Any thread may change those.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "base/core_cache.h"
#include "exec/hold/memory.h"
#include "exec/hold/slice.h"
#include "exec/join/residual_index.h"
#include "exec/join/row_layout.h"
#include "exec/join/string_dictionaries.h"
#include "protocol/key_filter_spec.h"

namespace merganser {

struct DirectoryEntry {
  std::uint32_t end;
  std::uint32_t tags;
};

class JoinTable {
 public:
  JoinTable(TableIndex index, RowLayout layout) : index_(index), layout_(std::move(layout)) {}

  [[nodiscard]] TableIndex index() const { return index_; }
  [[nodiscard]] const RowLayout& layout() const { return layout_; }
  [[nodiscard]] std::uint32_t row_count() const { return row_count_; }
  // The first so many rows have no NULL key.
  [[nodiscard]] std::uint32_t matchable_rows() const { return matchable_rows_; }
  [[nodiscard]] std::uint32_t slot_count() const { return slot_count_; }
  [[nodiscard]] bool has_unique_words() const { return unique_words_; }
  // Returns the least and the greatest key, if the join has a single key and that key is an integer.
  [[nodiscard]] const std::optional<WordRange>& key_bounds() const { return key_bounds_; }
  [[nodiscard]] std::uint64_t reserved_bytes() const { return reservation_.bytes(); }
  [[nodiscard]] bool outgrows_cache() const { return rows_.size() + directory_.size() > core_cache_bytes(); }

  [[nodiscard]] const std::uint8_t* rows() const { return rows_.data(); }
  [[nodiscard]] const std::uint8_t* row(std::uint32_t index) const {
    return rows_.data() + (std::size_t{index} * layout_.stride);
  }
  // Slot s runs from entry s to entry s + 1.
  [[nodiscard]] const DirectoryEntry* hashed_directory() const { return directory_.data<DirectoryEntry>(); }
  [[nodiscard]] const std::uint32_t* dense_directory() const { return directory_.data<std::uint32_t>(); }

  // Fills a freshly reset vector with one column of the given rows. If `padded` is given and `padded[i]` is not 0, then
  // `rows[i]` is ignored and the value is NULL.
  void gather(std::uint32_t column, const std::uint32_t* rows, idx_t count, Vector& out,
              const std::uint8_t* padded = nullptr) const;

  // Returns null if the table has none.
  [[nodiscard]] const ResidualIndex* residual_index() const { return residual_index_.get(); }
  [[nodiscard]] StringDictionaries& dictionaries() const { return dictionaries_; }

  [[nodiscard]] bool is_matched(std::uint32_t row) const {
    return std::atomic_ref(matched_.data()[row]).load(std::memory_order_relaxed) != 0;
  }
  // Writes the flag only if it is not yet set, so that threads do not fight over a hot row's cache line.
  void set_matched(std::uint32_t row) const {
    if (!is_matched(row)) {
      std::atomic_ref(matched_.data()[row]).store(1, std::memory_order_relaxed);
    }
  }
  void set_matched(const std::uint32_t* rows, idx_t count) const;

 private:
  friend class TableBuilder;

  TableIndex index_;
  RowLayout layout_;
  std::uint32_t row_count_ = 0;
  std::uint32_t matchable_rows_ = 0;
  std::uint32_t slot_count_ = 0;
  bool unique_words_ = true;
  std::optional<WordRange> key_bounds_;

  Reservation reservation_;
  Pages rows_;
  Pages directory_;
  Pages matched_;
  std::vector<Slice> blocks_;
  std::vector<std::unique_ptr<duckdb::StringHeap>> sort_keys_;
  std::unique_ptr<const ResidualIndex> residual_index_;
  mutable StringDictionaries dictionaries_;
};

}  // namespace merganser
