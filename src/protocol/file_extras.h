// What a table knows about one of its files, and the file itself does not say.
#pragma once

#include <bit>
#include <cstdint>
#include <numeric>
#include <vector>

namespace merganser {

// Row r is bit r % 64 of word r / 64. Rows outside the words are not in the set.
struct RowSet {
  std::vector<std::uint64_t> words{};
  std::uint64_t words_left_out = 0;  // before the first, by between()

  void add_word(std::size_t word, std::uint64_t bits) {
    words.resize(std::max(words.size(), word + 1));
    words[word] |= bits;
  }
  // Only the words that hold these rows. No word may be added to the result.
  [[nodiscard]] RowSet between(std::uint64_t first_row, std::uint64_t end_row) const {
    RowSet part{.words_left_out = first_row / 64};
    const std::uint64_t end = std::min((end_row + 63) / 64, words_left_out + words.size());
    for (std::uint64_t place = part.words_left_out; place < end; ++place) {
      part.words.push_back(word(place));
    }
    return part;
  }
  // Adds what between() gave for the rows that follow this set's.
  void add_later(const RowSet& later) {
    for (std::size_t i = 0; i < later.words.size(); ++i) {
      add_word(later.words_left_out - words_left_out + i, later.words[i]);
    }
  }
  [[nodiscard]] std::uint64_t word(std::size_t place) const {
    return place - words_left_out < words.size() ? words[place - words_left_out] : 0;
  }
  [[nodiscard]] bool contains(std::uint64_t row) const { return ((word(row / 64) >> (row % 64)) & 1U) != 0; }
  [[nodiscard]] std::uint64_t size() const {
    return std::accumulate(words.begin(), words.end(), std::uint64_t{0},
                           [](std::uint64_t sum, std::uint64_t bits) { return sum + std::popcount(bits); });
  }

  void fields(auto& io) { io(words, words_left_out); }
};

struct FileExtras {
  std::uint64_t number = 0;  // the file's place in its table, or in a lake table that of its plan
  RowSet deleted{};

  void fields(auto& io) { io(number, deleted); }
};

}  // namespace merganser
