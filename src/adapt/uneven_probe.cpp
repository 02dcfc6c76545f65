#include "adapt/uneven_probe.h"

#include <algorithm>
#include <numeric>

#include "adapt/cost_model.h"
#include "adapt/figures.h"
#include "adapt/heavy_keys.h"
#include "adapt/split_hot_keys.h"

namespace merganser::adapt {
namespace {

constexpr double kTriflingShare = 0.05;

bool copies_build(const JoinPlan& plan) {
  return (plan.motion == Motion::kBroadcast || plan.motion == Motion::kRoundRobin) && !plan.rewrite && !plan.deal_probe;
}

// Output beyond one row for each probe row, from the heavy keys that lie on this segment.
double fan_out(const Summary& segment, const std::vector<HeavyKey>& keys) {
  const auto* list = segment.find<SpaceSaving>();
  if (list == nullptr) {
    return 0;
  }
  double rows = 0;
  for (const HeavyKey& key : keys) {
    if (const auto* entry = list->find(key.hash)) {
      rows += static_cast<double>(entry->seen) * ((key.sure.output / key.sure.probe) - 1);
    }
  }
  return rows;
}

// Each segment's time on its own probe rows.
std::vector<double> probe_times(const JoinPlan& plan, const Sides& sides, const Cluster& cluster) {
  std::vector<HeavyKey> keys = heavy_keys(plan.type, sides);
  std::erase_if(keys, [](const HeavyKey& key) { return key.sure.probe <= 1 || key.sure.output <= key.sure.probe; });
  std::vector<double> times;
  for (const Summary& segment : sides.probe.picture->segments) {
    const auto* sizes = segment.find<Sizes>();
    const double rows = sizes != nullptr ? static_cast<double>(sizes->rows) : 0;
    const double ns = plan.keyed ? ((2 * rows) + fan_out(segment, keys)) * kJoinedRowNs
                                 : rows * sides.build.rows * cluster.costs.pair_ns;
    times.push_back(shared_ms(ns, cluster));
  }
  return times;
}

// The busiest segment's multiple of the mean, if dealing is worth its cost.
std::optional<double> imbalance_to_level(const Policy& policy, const JoinPlan& plan, const JoinStats& stats) {
  const auto sides = stats.sides_for(plan);
  if (!sides || !sides->probe.held() || !copies_build(plan)) {
    return std::nullopt;
  }
  if (plan.keyed && !(policy.adaptive_join && policy.skew_join)) {
    return std::nullopt;
  }
  const std::vector<double> times = probe_times(plan, *sides, stats.cluster);
  const double total = std::reduce(times.begin(), times.end());
  if (total == 0) {
    return std::nullopt;
  }
  const double busiest = std::ranges::max(times);
  const double mean = total / static_cast<double>(times.size());
  const double dealing = wire_ms(sides->probe.bytes * busiest / total, stats.cluster);
  if (busiest <= SplitHotKeys::kTrigger * mean || !worth_switching(policy, busiest - mean - dealing)) {
    return std::nullopt;
  }
  return busiest / mean;
}

}  // namespace

std::optional<JoinPlan> UnevenProbe::apply(const JoinPlan& plan, const JoinStats& stats) const {
  if (!imbalance_to_level(policy, plan, stats)) {
    return std::nullopt;
  }
  JoinPlan dealt = plan;
  dealt.deal_probe = true;
  return dealt;
}

std::string UnevenProbe::explain(const JoinPlan& plan, const JoinStats& stats) const {
  const auto imbalance = imbalance_to_level(policy, plan, stats);
  if (!imbalance) {
    return {};
  }
  return "the probe side is dealt round-robin, as one segment has " + ratio_text(*imbalance) + " the mean load";
}

bool UnevenProbe::worth_a_hold(const JoinPlan& plan, const JoinStats& stats) const {
  const auto sides = stats.sides_for(plan);
  if (!sides || plan.keyed || !copies_build(plan)) {
    return false;
  }
  const double even = pair_test_ms(*sides, stats.cluster);
  // At worst every probe row lies on one segment.
  return hold_ms(sides->probe, stats.cluster) <= kTriflingShare * even &&
         worth_switching(policy, even * (stats.cluster.segments - 1));
}

std::optional<std::string> UnevenProbe::why_count_probe(const JoinPlan& plan, const ProbeRange& range) const {
  if (!worth_a_hold(plan, range.likely)) {
    return std::nullopt;
  }
  return "it may lie unevenly";
}

}  // namespace merganser::adapt
