#include "adapt/weights.h"

#include <algorithm>
#include <numeric>

namespace merganser::adapt {

Weights::Weights(std::span<const std::uint32_t> each) : segments_(static_cast<int>(each.size())) {
  if (std::ranges::min(each) != std::ranges::max(each)) {
    sums_.resize(each.size() + 1);
    std::partial_sum(each.begin(), each.end(), sums_.begin() + 1);
  }
}

int Weights::owner_of(std::uint32_t unit) const {
  return is_even() ? static_cast<int>(unit)
                   : static_cast<int>(std::ranges::upper_bound(sums_, unit) - sums_.begin()) - 1;
}

}  // namespace merganser::adapt
