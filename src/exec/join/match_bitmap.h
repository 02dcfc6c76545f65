// Which copied build rows have matched. A row's bit is its RowId, so it means the same row on every segment.
// A row unmatched here may have matched elsewhere; after the OR of all bitmaps, a clear bit means it matched nowhere.
#pragma once

#include <array>
#include <span>
#include <unordered_map>
#include <vector>

#include "protocol/hold_spec.h"
#include "protocol/join_spec.h"

namespace merganser {

class MatchBitmap {
 public:
  void set(RowId id) { word_for(id / 64) |= std::uint64_t{1} << (id % 64); }

  [[nodiscard]] std::uint64_t word(std::uint64_t index) const {
    const auto found = pages_.find(index / kPageWords);
    return found == pages_.end() ? 0 : found->second[index % kPageWords];
  }

  void fold(std::span<const MatchWord> other) {
    for (const MatchWord& word : other) word_for(word.index) |= word.bits;
  }

  [[nodiscard]] std::vector<MatchWord> words() const {
    std::vector<MatchWord> words;
    for (const auto& [number, page] : pages_) {
      for (std::uint64_t i = 0; i < kPageWords; ++i) {
        if (page[i] != 0) words.push_back({.index = (number * kPageWords) + i, .bits = page[i]});
      }
    }
    return words;
  }

 private:
  static constexpr std::uint64_t kPageWords = 256;

  std::uint64_t& word_for(std::uint64_t index) { return pages_[index / kPageWords][index % kPageWords]; }

  // In pages, because beside hot keys only a few rows of a large hold are copied.
  std::unordered_map<std::uint64_t, std::array<std::uint64_t, kPageWords>> pages_;
};

}  // namespace merganser
