// A summary payload with a Bloom filter for each key. Folding only ORs the words together. The code that sets and tests
// the bits decides what they mean.
#pragma once

#include <cstdint>
#include <vector>

namespace merganser::adapt {

struct BloomFilters {
  static constexpr std::uint16_t kTag = 3, kVersion = 1;
  static constexpr bool kKeptPerSegment = false;

  std::vector<std::vector<std::uint64_t>> words;  // one filter per key, with the same lengths on every segment

  void fold(const BloomFilters& other);
  void fields(auto& io) { io(words); }
  bool operator==(const BloomFilters&) const = default;
};

}  // namespace merganser::adapt
