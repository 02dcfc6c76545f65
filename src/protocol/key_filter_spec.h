// A run-time filter on one key column, as it travels. It accepts every key of a join's build side.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace merganser {

struct WordRange {
  std::int64_t min = 0;
  std::int64_t max = 0;

  [[nodiscard]] std::uint64_t span() const { return static_cast<std::uint64_t>(max) - static_cast<std::uint64_t>(min); }
  void fields(auto& io) { io(min, max); }
};

// Dense keys get one exact bit for each value within the bounds, in place of a Bloom filter.
enum class FilterBits : std::uint8_t { kNone, kBitmap, kBloom };

struct KeyFilterSpec {
  std::optional<WordRange> bounds;
  std::optional<WordRange> prefix_bounds;  // of a string key. They only serve to skip row groups.
  std::vector<std::int64_t> in_list;       // sorted words or prefixes; empty when the keys are too many
  FilterBits bits = FilterBits::kNone;
  std::vector<std::uint64_t> words;
  bool keeps_nulls = false;

  void fields(auto& io) { io(bounds, prefix_bounds, in_list, bits, words, keeps_nulls); }
};

struct FilterCounts {
  std::uint64_t rows_tested = 0;
  std::uint64_t rows_removed = 0;
  std::uint64_t row_groups = 0;
  std::uint64_t row_groups_removed = 0;
  bool switched_off = false;

  void fields(auto& io) { io(rows_tested, rows_removed, row_groups, row_groups_removed, switched_off); }
};

}  // namespace merganser
