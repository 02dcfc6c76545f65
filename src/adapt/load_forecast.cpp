#include "adapt/load_forecast.h"

#include <algorithm>
#include <numeric>

namespace merganser::adapt {
namespace {

// A preserved row with a NULL key is read once and emitted once, so it adds two to its segment's load.
void add_null_rows(const SideStats& side, std::vector<double>& loads) {
  const std::vector<Summary>& segments = side.picture->segments;
  for (std::size_t segment = 0; segment < std::min(loads.size(), segments.size()); ++segment) {
    const auto* sizes = segments[segment].find<Sizes>();
    if (sizes != nullptr) {
      loads[segment] += 2 * static_cast<double>(sizes->null_key_rows);
    }
  }
}

// Returns how many of a segment's rows belong to no heavy key. Sampled counts may add up to more rows than the segment
// has. That does not prove that the segment has no other keys, so one row is left unless the counts are exact.
double unnamed_rows(const SideStats& side, double rows, double named) {
  const auto* list = side.find<SpaceSaving>();
  return std::max(rows - named, list != nullptr && list->exact() ? 0 : std::min(rows, 1.0));
}

std::vector<double> loads_by_segment(const JoinPlan& plan, const Sides& sides, const LoadForecast& forecast,
                                     KeyRows HeavyKey::* confidence) {
  const auto segments = static_cast<int>(forecast.nulls.size());
  std::vector<KeyRows> named(forecast.nulls.size());
  for (const HeavyKey& key : forecast.keys) {
    KeyRows& sum = named[static_cast<std::size_t>(segment_of(bucket_of(key.hash), segments, plan.bucket_count))];
    sum.probe += (key.*confidence).probe;
    sum.build += (key.*confidence).build;
    sum.output += (key.*confidence).output;
  }
  std::vector<double> loads = forecast.nulls;
  for (std::size_t segment = 0; segment < loads.size(); ++segment) {
    const BucketRange range = buckets_of(static_cast<int>(segment), segments, plan.bucket_count);
    const auto probe = static_cast<double>(sides.probe.find<BucketRows>()->rows_in(range));
    const auto build = static_cast<double>(sides.build.find<BucketRows>()->rows_in(range));
    const KeyRows& heavy = named[segment];
    loads[segment] += probe + build + heavy.output +
                      light_output(plan.type, unnamed_rows(sides.probe, probe, heavy.probe),
                                   unnamed_rows(sides.build, build, heavy.build));
  }
  return loads;
}

}  // namespace

double LoadForecast::mean() const {
  return std::reduce(likely.begin(), likely.end()) / static_cast<double>(likely.size());
}

double LoadForecast::busiest() const { return std::ranges::max(likely); }

double LoadForecast::sure_imbalance() const {
  const double likely_mean = mean();
  double imbalance = 1;
  for (std::size_t segment = 0; segment < sure.size(); ++segment) {
    const double mean_then = likely_mean + ((sure[segment] - likely[segment]) / static_cast<double>(sure.size()));
    if (mean_then > 0) {
      imbalance = std::max(imbalance, sure[segment] / mean_then);
    }
  }
  return imbalance;
}

std::optional<LoadForecast> forecast_load(const JoinPlan& plan, const Sides& sides, int segments) {
  if (sides.probe.find<BucketRows>() == nullptr || sides.build.find<BucketRows>() == nullptr) {
    return std::nullopt;
  }
  LoadForecast forecast;
  forecast.keys = heavy_keys(plan.type, sides);
  forecast.nulls.resize(static_cast<std::size_t>(segments));
  if (traits(plan.type).keeps_unmatched_probe) {
    add_null_rows(sides.probe, forecast.nulls);
  }
  if (traits(plan.type).keeps_unmatched_build) {
    add_null_rows(sides.build, forecast.nulls);
  }
  forecast.likely = loads_by_segment(plan, sides, forecast, &HeavyKey::likely);
  forecast.sure = loads_by_segment(plan, sides, forecast, &HeavyKey::sure);
  return forecast;
}

}  // namespace merganser::adapt
