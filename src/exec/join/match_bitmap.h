// Records which copied build rows have matched. A row's bit number is its RowId, so a bit means the same row on every
// segment. A row that is unmatched here may have matched on another segment. Only in the OR of all segments' bitmaps
// does a clear bit mean that the row matched nowhere.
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
    for (const MatchWord& word : other) {
      word_for(word.index) |= word.bits;
    }
  }

  [[nodiscard]] std::vector<MatchWord> words() const {
    std::vector<MatchWord> words;
    for (const auto& [number, page] : pages_) {
      for (std::uint64_t i = 0; i < kPageWords; ++i) {
        if (page[i] != 0) {
          words.push_back({.index = (number * kPageWords) + i, .bits = page[i]});
        }
      }
    }
    return words;
  }

 private:
  static constexpr std::uint64_t kPageWords = 256;

  std::uint64_t& word_for(std::uint64_t index) { return pages_[index / kPageWords][index % kPageWords]; }

  // The bitmap is stored in sparse pages, because with hot keys only a few rows of a large hold are copied.
  std::unordered_map<std::uint64_t, std::array<std::uint64_t, kPageWords>> pages_;
};

}  // namespace merganser
