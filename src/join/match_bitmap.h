// Which copied build rows have matched. A row's bit is its RowId, so it means the same row on every segment.
// A row unmatched here may have matched elsewhere; after the OR of all bitmaps, a clear bit means it matched nowhere.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "protocol/hold_spec.h"
#include "protocol/join_spec.h"

namespace merganser {

class MatchBitmap {
 public:
  void set(RowId id) { words_[id / 64] |= std::uint64_t{1} << (id % 64); }

  [[nodiscard]] std::uint64_t word(std::uint64_t index) const {
    const auto found = words_.find(index);
    return found == words_.end() ? 0 : found->second;
  }

  void fold(std::span<const MatchWord> other) {
    for (const MatchWord& word : other) words_[word.index] |= word.bits;
  }

  [[nodiscard]] std::vector<MatchWord> words() const {
    std::vector<MatchWord> words;
    words.reserve(words_.size());
    for (const auto& [index, bits] : words_) words.push_back({.index = index, .bits = bits});
    return words;
  }

 private:
  // Sparse, because beside hot keys only a few rows of a large hold are copied.
  std::unordered_map<std::uint64_t, std::uint64_t> words_;
};

}  // namespace merganser
