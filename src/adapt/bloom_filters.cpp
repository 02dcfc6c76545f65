#include "adapt/bloom_filters.h"

#include <algorithm>
#include <functional>

#include "base/wire.h"

namespace merganser::adapt {

void BloomFilters::fold(const BloomFilters& other) {
  const auto same_length = [](const auto& ours, const auto& theirs) { return ours.size() == theirs.size(); };
  if (!std::ranges::equal(words, other.words, same_length)) {
    throw DecodeError("Two Bloom filters differ in size");
  }
  for (std::size_t key = 0; key < words.size(); ++key) {
    std::ranges::transform(words[key], other.words[key], words[key].begin(), std::bit_or{});
  }
}

}  // namespace merganser::adapt
