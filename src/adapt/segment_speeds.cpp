#include "adapt/segment_speeds.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "adapt/cost_model.h"
#include "adapt/placement.h"

namespace merganser::adapt {
namespace {

constexpr double kHalfLifeSeconds = 0.5;
// Each segment counts as having run this long at the common speed, as a shorter scan measures only the scheduler.
constexpr double kPriorSeconds = 0.005;
constexpr double kLeastSecondsOfSlowness = 0.05;
constexpr std::uint32_t kGreatestWeight = 16;

}  // namespace

void SegmentSpeeds::observe(std::span<const Pace> paces) {
  for (std::size_t segment = 0; segment < recent_.size(); ++segment) {
    const Pace& pace = paces[segment];
    const double kept = std::exp2(-pace.seconds / kHalfLifeSeconds);
    recent_[segment] = {.seconds = (recent_[segment].seconds * kept) + pace.seconds,
                        .work = (recent_[segment].work * kept) + pace.work};
  }
}

std::vector<double> SegmentSpeeds::speeds() const {
  Pace all;
  for (const Pace& pace : recent_) {
    all = {.seconds = all.seconds + pace.seconds, .work = all.work + pace.work};
  }
  const double common = all.work > 0 ? all.work / all.seconds : 1;
  std::vector<double> speeds(recent_.size());
  std::ranges::transform(recent_, speeds.begin(), [&](const Pace& pace) {
    return (pace.work + (common * kPriorSeconds)) / (pace.seconds + kPriorSeconds);
  });
  return speeds;
}

std::vector<SlowSegment> SegmentSpeeds::slow_segments(const Policy& policy) const {
  const std::vector<double> all = speeds();
  const double mean = std::reduce(all.begin(), all.end()) / static_cast<double>(all.size());
  const double fastest = std::ranges::max(all);
  std::vector<SlowSegment> slow;
  for (std::size_t segment = 0; segment < all.size(); ++segment) {
    const double seconds = recent_[segment].seconds;
    const double saved_ms = 1000 * seconds * (1 - (all[segment] / mean));
    if (all[segment] * policy.switch_factor < mean && seconds >= kLeastSecondsOfSlowness &&
        worth_switching(policy, saved_ms)) {
      slow.push_back({.segment = static_cast<int>(segment), .speed = all[segment] / fastest});
    }
  }
  return slow;
}

Weights SegmentSpeeds::weights(const Policy& policy) const {
  if (!policy.adaptive_join || slow_segments(policy).empty()) {
    return {static_cast<int>(recent_.size())};
  }
  const std::vector<double> all = speeds();
  // Every segment then has a bucket.
  const auto greatest = std::min(kGreatestWeight, kBuckets / static_cast<std::uint32_t>(all.size()));
  const double unit = std::ranges::max(all) / greatest;
  std::vector<std::uint32_t> each(all.size());
  std::ranges::transform(all, each.begin(), [&](double speed) {
    return std::max(static_cast<std::uint32_t>(std::lround(speed / unit)), 1U);
  });
  return Weights(each);
}

}  // namespace merganser::adapt
