#include "exec/join/partition_sorter.h"

#include <algorithm>

#include "exec/keys/hash_kernels.h"

namespace merganser {
namespace {

// A stride known at compile time turns each row's copy into a few moves. A kStride of 0 means that `any_stride` is
// used.
template <std::size_t kStride>
void place(const std::uint8_t* from, std::size_t any_stride, std::span<const std::uint32_t> slots,
           std::uint32_t* __restrict next_row, std::uint8_t* __restrict to) {
  const std::size_t stride = kStride != 0 ? kStride : any_stride;
  for (const std::uint32_t slot : slots) {
    std::memcpy(to + (next_row[slot]++ * stride), from, stride);
    from += stride;
  }
}

template <std::size_t... kQuarters>
constexpr auto place_by_stride(std::index_sequence<kQuarters...> /*unused*/) {
  return std::array{&place<kQuarters * 4>...};
}

}  // namespace

void PartitionSorter::sort(RowRange rows, RowRange slots) {
  row_slots_.resize(rows.size());
  next_row_.assign(slots.size(), 0);
  if (index_ == TableIndex::kDense) {
    count_dense(rows, slots);
    return place_rows(rows);
  }
  count_hashed(rows, slots);
  place_rows(rows);
  for (auto slot = may_repeat_.begin(); (slot = std::find(slot, may_repeat_.end(), 1)) != may_repeat_.end(); ++slot) {
    const std::size_t s = slot - may_repeat_.begin();
    sort_slot({.begin = s == 0 ? rows.begin : next_row_[s - 1], .end = next_row_[s]});
  }
}

void PartitionSorter::count_dense(RowRange rows, RowRange slots) {
  std::uint32_t* __restrict counts = next_row_.data();
  std::uint32_t* __restrict row_slots = row_slots_.data();
  const std::uint8_t* row = rows_ + (rows.begin * stride_);
  for (std::uint32_t i = 0; i < rows.size(); ++i, row += stride_) {
    row_slots[i] = load<std::uint32_t>(row) - slots.begin;
    ++counts[row_slots[i]];
  }
  std::uint32_t* __restrict ends = static_cast<std::uint32_t*>(directory_) + slots.begin + 1;
  std::uint32_t end = rows.begin;
  std::uint32_t all_counts = 0;
  for (std::uint32_t s = 0; s < slots.size(); ++s) {
    all_counts |= counts[s];
    end += std::exchange(counts[s], end);
    ends[s] = end;
  }
  found_duplicates_ |= all_counts > 1;
}

void PartitionSorter::count_hashed(RowRange rows, RowRange slots) {
  DirectoryEntry* __restrict entries = static_cast<DirectoryEntry*>(directory_) + slots.begin + 1;
  std::fill_n(entries, slots.size(), DirectoryEntry{});
  may_repeat_.assign(slots.size(), 0);
  std::uint8_t* __restrict may_repeat = may_repeat_.data();
  std::uint32_t* __restrict row_slots = row_slots_.data();
  const std::size_t stride = stride_;
  const std::uint32_t slot_count = slot_count_;
  const std::uint8_t* row = rows_ + (rows.begin * stride);
  for (std::uint32_t i = 0; i < rows.size(); ++i, row += stride) {
    const auto hash = load<std::uint64_t>(row);
    const std::uint32_t slot = slot_of(hash, slot_count) - slots.begin;
    const std::uint32_t tag = tag_of(hash);
    // A row that adds a bit to its slot's tags must be the first row with its hash. So a slot can hold duplicates, and
    // needs sorting, only if one of its rows added no bit.
    may_repeat[slot] |= static_cast<std::uint8_t>((entries[slot].tags & tag) == tag);
    entries[slot].tags |= tag;
    ++entries[slot].end;
    row_slots[i] = slot;
  }
  std::uint32_t* __restrict next_row = next_row_.data();
  std::uint32_t end = rows.begin;
  for (std::uint32_t s = 0; s < slots.size(); ++s) {
    next_row[s] = end;
    end += entries[s].end;
    entries[s].end = end;
  }
}

void PartitionSorter::place_rows(RowRange rows) {
  if (rows.size() == 0) {
    return;
  }
  scratch_.resize(rows.size() * stride_);
  std::memcpy(scratch_.data(), rows_ + (rows.begin * stride_), scratch_.size());
  static constexpr auto kPlace = place_by_stride(std::make_index_sequence<13>());
  kPlace[stride_ / 4 < kPlace.size() ? stride_ / 4 : 0](scratch_.data(), stride_, row_slots_, next_row_.data(), rows_);
}

void PartitionSorter::sort_slot(RowRange rows) {
  std::uint8_t* first = rows_ + (rows.begin * stride_);
  const auto word = [&](std::uint32_t i) { return load<std::uint64_t>(first + (i * stride_)); };
  std::uint32_t in_order = 1;
  while (in_order < rows.size() && word(in_order - 1) <= word(in_order)) {
    ++in_order;
  }
  if (in_order < rows.size()) {
    by_word_.clear();
    for (std::uint32_t i = 0; i < rows.size(); ++i) {
      by_word_.emplace_back(word(i), i);
    }
    std::ranges::sort(by_word_);
    std::memcpy(scratch_.data(), first, rows.size() * stride_);
    for (std::uint32_t i = 0; i < rows.size(); ++i) {
      std::memcpy(first + (i * stride_), scratch_.data() + (by_word_[i].second * stride_), stride_);
    }
  }
  for (std::uint32_t i = 1; i < rows.size() && !found_duplicates_; ++i) {
    found_duplicates_ = word(i - 1) == word(i);
  }
}

}  // namespace merganser
