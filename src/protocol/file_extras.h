// What a table knows about one of its files, and the file itself does not say.
#pragma once

#include <bit>
#include <cstdint>
#include <numeric>
#include <vector>

namespace merganser {

// Row r is bit r % 64 of word r / 64. Rows past the last word are not in the set.
struct RowSet {
  std::vector<std::uint64_t> words{};

  void add_word(std::size_t word, std::uint64_t bits) {
    words.resize(std::max(words.size(), word + 1));
    words[word] |= bits;
  }
  [[nodiscard]] std::uint64_t word(std::size_t place) const { return place < words.size() ? words[place] : 0; }
  [[nodiscard]] bool contains(std::uint64_t row) const { return ((word(row / 64) >> (row % 64)) & 1U) != 0; }
  [[nodiscard]] std::uint64_t size() const {
    return std::accumulate(words.begin(), words.end(), std::uint64_t{0},
                           [](std::uint64_t sum, std::uint64_t bits) { return sum + std::popcount(bits); });
  }

  void fields(auto& io) { io(words); }
};

struct FileExtras {
  std::uint64_t number = 0;  // the file's place in its table
  RowSet deleted{};

  void fields(auto& io) { io(number, deleted); }
};

}  // namespace merganser
