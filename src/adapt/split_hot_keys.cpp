#include "adapt/split_hot_keys.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>

#include "adapt/cost_model.h"
#include "adapt/figures.h"
#include "adapt/load_forecast.h"

namespace merganser::adapt {
namespace {

// A split, or a swap of sides that allows a split, must divide the busiest segment's load by at least this factor.
constexpr double kLeastGain = 1.1;
// Routing by bucket cuts each hot bucket out of every block, once for every segment. More slices than this cost as much
// as sorting the block again.
constexpr std::size_t kMostSlicesPerBlock = 128;

// A plan and the loads forecast for it.
struct Split {
  JoinPlan plan;
  std::vector<double> loads;

  [[nodiscard]] double busiest() const { return std::ranges::max(loads); }
  [[nodiscard]] double mean() const { return std::reduce(loads.begin(), loads.end()) / segments(); }
  [[nodiscard]] double segments() const { return static_cast<double>(loads.size()); }
};

double share(double rows, const SideStats& side) { return side.rows > 0 ? std::min(rows / side.rows, 1.0) : 0; }

// Returns the hot keys, the heaviest first. A key's input rows are also tested on their own. Output is estimated as a
// product of two counts, and one doubtful product could raise the mean load enough to hide every other key.
std::vector<HeavyKey> hot_among(const LoadForecast& forecast, const Sides& sides) {
  const double mean_input = (sides.probe.rows + sides.build.rows) / static_cast<double>(forecast.likely.size());
  const double mean_load = forecast.mean();
  std::vector<HeavyKey> hot = forecast.keys;
  std::erase_if(hot, [&](const HeavyKey& key) {
    return key.likely.load() <= mean_load * SplitHotKeys::kHotShare &&
           key.likely.probe + key.likely.build <= mean_input * SplitHotKeys::kHotShare;
  });
  std::ranges::sort(hot, std::greater{}, [](const HeavyKey& key) { return std::tuple(key.likely.load(), key.hash); });
  return hot;
}

void split_key(const HeavyKey& key, const Sides& sides, double mean_load, Split& split) {
  const bool copy_probe = traits(split.plan.type).can_copy_probe && key.likely.probe < key.likely.build;
  const double copied = copy_probe ? key.likely.probe : key.likely.build;
  const double load = key.likely.load();
  // Every segment gets all the copied rows. So copying many rows pays only for a key that overloads a segment by
  // itself.
  const bool pays = copied * split.segments() <= load || (load > mean_load && 2 * copied <= load);
  if (!pays) {
    return;
  }
  const int owner = segment_of(bucket_of(key.hash), static_cast<int>(split.loads.size()), split.plan.bucket_count);
  split.loads[static_cast<std::size_t>(owner)] -= load;
  for (double& each : split.loads) {
    each += copied + ((load - copied) / split.segments());
  }
  split.plan.hot_keys.push_back({.hash = key.hash,
                                 .label = key.label.empty() ? "#" + std::to_string(key.hash) : std::string(key.label),
                                 .probe_share = share(key.likely.probe, sides.probe),
                                 .build_share = share(key.likely.build, sides.build),
                                 .copy_probe = copy_probe});
}

void deal_nulls_if_uneven(const LoadForecast& forecast, Split& split) {
  const double even = std::reduce(forecast.nulls.begin(), forecast.nulls.end()) / split.segments();
  if (std::ranges::max(forecast.nulls) - even <= forecast.mean() * SplitHotKeys::kHotShare) {
    return;
  }
  split.plan.deal_nulls = true;
  for (std::size_t segment = 0; segment < split.loads.size(); ++segment) {
    split.loads[segment] += even - forecast.nulls[segment];
  }
}

Split split_as_oriented(const JoinPlan& plan, const Sides& sides, const LoadForecast& forecast) {
  Split split{.plan = plan, .loads = forecast.likely};
  const double mean_load = forecast.mean();
  for (const HeavyKey& key : hot_among(forecast, sides)) {
    split_key(key, sides, mean_load, split);
  }
  deal_nulls_if_uneven(forecast, split);
  return split;
}

Split best_split(const JoinPlan& plan, const Sides& sides, const LoadForecast& forecast) {
  Split split = split_as_oriented(plan, sides, forecast);
  if (traits(plan.type).can_copy_probe || !plan.can_swap()) {
    return split;
  }
  const JoinPlan mirror = with_sides_swapped(plan);
  const Sides mirrored{.build = sides.probe, .probe = sides.build};
  const auto mirror_forecast = forecast_load(mirror, mirrored, static_cast<int>(split.loads.size()));
  if (!mirror_forecast) {
    return split;
  }
  Split other = split_as_oriented(mirror, mirrored, *mirror_forecast);
  return other.busiest() * kLeastGain < split.busiest() ? other : split;
}

// Returns the time saved by taking `rows` of load off a segment. About half of a segment's load is input, which reaches
// the segment over the wire.
double relief_ms(double rows, const Sides& sides, const Cluster& cluster) {
  const double row_bytes = (sides.probe.bytes + sides.build.bytes) / (sides.probe.rows + sides.build.rows);
  return shared_ms(rows * kJoinedRowNs, cluster) + wire_ms(rows / 2 * row_bytes, cluster);
}

double recut_ms(const Sides& sides, const Cluster& cluster) {
  return hold_ms(sides.probe, cluster) + hold_ms(sides.build, cluster);
}

// Returns the cost of copying the hot keys' whole buckets. Returns nothing if there are too many such buckets, or if
// two hot keys in one bucket need opposite sides copied.
std::optional<double> bucket_copies_ms(const JoinPlan& plan, const Sides& sides, const Cluster& cluster) {
  std::map<std::uint32_t, bool> copies_probe;
  for (const HotKey& key : plan.hot_keys) {
    if (copies_probe.emplace(bucket_of(key.hash), key.copy_probe).first->second != key.copy_probe) {
      return std::nullopt;
    }
  }
  if (copies_probe.size() * static_cast<std::size_t>(cluster.segments) > kMostSlicesPerBlock) {
    return std::nullopt;
  }
  double ms = 0;
  for (const auto& [bucket, copy_probe] : copies_probe) {
    const SideStats& side = copy_probe ? sides.probe : sides.build;
    const auto rows = static_cast<double>(side.find<BucketRows>()->rows[bucket]);
    ms += shared_ms(2 * rows * kJoinedRowNs, cluster) + wire_ms(rows * side.row_bytes(), cluster);
  }
  return ms;
}

// Chooses the cheaper way to set the hot keys apart, and returns its cost.
double choose_routing(JoinPlan& plan, const JoinStats& stats) {
  const Sides sides = stats.sides_for(plan).value_or(Sides{});
  const double recut = recut_ms(sides, stats.cluster);
  const double copies = bucket_copies_ms(plan, sides, stats.cluster).value_or(recut);
  plan.by_bucket = copies < recut;
  return std::min(copies, recut);
}

struct Finding {
  std::optional<JoinPlan> plan;
  std::string reason;
};

Finding examine(const Policy& policy, const JoinPlan& plan, const JoinStats& stats) {
  const auto sides = stats.sides_for(plan);
  const bool split_already = !plan.hot_keys.empty() || plan.deal_nulls;
  if (!sides || plan.motion != Motion::kRedistribute || !plan.may_split || !policy.skew_join || split_already) {
    return {};
  }
  const auto forecast = forecast_load(plan, *sides, stats.cluster.segments);
  if (!forecast || forecast->mean() == 0) {
    return {};
  }

  const auto stands = [](std::string reason) { return Finding{.plan = std::nullopt, .reason = std::move(reason)}; };
  const double imbalance = forecast->busiest() / forecast->mean();
  const std::string load = "hashing gives the busiest segment " + ratio_text(imbalance) + " the mean load";
  if (imbalance <= SplitHotKeys::kTrigger) {
    return stands(load);
  }
  if (forecast->sure_imbalance() <= SplitHotKeys::kTrigger) {
    return stands(load + ", which is within sampling doubt");
  }
  Split split = best_split(plan, *sides, *forecast);
  if (split.busiest() * kLeastGain > forecast->busiest()) {
    return stands(load + ", which no split would level");
  }
  const double saving = relief_ms(forecast->busiest() - split.busiest(), *sides, stats.cluster);
  if (!worth_switching(policy, saving)) {
    return stands(load + ", but a split would save only " + time_text(saving));
  }
  const double price = choose_routing(split.plan, stats);
  if (policy.switch_min_saving_ms > 0 && saving <= price) {
    return stands(load + ", but setting the hot keys apart would cost more than a split saves");
  }

  std::string reason = load + ", and " + ratio_text(split.busiest() / split.mean()) + " with " +
                       std::to_string(split.plan.hot_keys.size()) + " of its keys split" +
                       (split.plan.deal_nulls ? " and NULL keys dealt" : "") +
                       (split.plan.swapped != plan.swapped ? ", for which the sides swap" : "");
  return {.plan = std::move(split.plan), .reason = std::move(reason)};
}

}  // namespace

std::optional<JoinPlan> SplitHotKeys::apply(const JoinPlan& plan, const JoinStats& stats) const {
  return examine(policy, plan, stats).plan;
}

std::string SplitHotKeys::explain(const JoinPlan& plan, const JoinStats& stats) const {
  return examine(policy, plan, stats).reason;
}

}  // namespace merganser::adapt
