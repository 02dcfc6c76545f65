// Payload: a Bloom filter for each key. What the bits mean is the business of those who set and test them.
#pragma once

#include <cstdint>
#include <vector>

namespace merganser::adapt {

struct BloomFilters {
  static constexpr std::uint16_t kTag = 3, kVersion = 1;
  static constexpr bool kKeptPerSegment = false;

  std::vector<std::vector<std::uint64_t>> words;  // by key; the same lengths on every segment

  void fold(const BloomFilters& other);
  void fields(auto& io) { io(words); }
  bool operator==(const BloomFilters&) const = default;
};

}  // namespace merganser::adapt
