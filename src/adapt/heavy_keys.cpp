#include "adapt/heavy_keys.h"

#include <algorithm>
#include <cmath>

namespace merganser::adapt {
namespace {

constexpr double kStandardErrors = 3;

struct Frequency {
  double likely = 0;
  double sure = 0;
  // The count by which the other side's rows are multiplied. A unique key that happens to be sampled looks like 64
  // rows, and would make a hot key's output look 64 times too large. So a count that may be due to chance is taken as
  // one row.
  double matches = 0;
};

class Sketches {
 public:
  Sketches(const SpaceSaving& list, const CountMin& counts) : list_(&list), counts_(&counts) {}

  [[nodiscard]] Frequency frequency(std::uint64_t hash) const {
    if (list_->total() == 0) {
      return {};
    }
    const auto weight = static_cast<double>(list_->sample_weight());
    const SpaceSaving::Entry* entry = list_->find(hash);
    const double seen = entry != nullptr ? static_cast<double>(entry->seen) : 0;
    if (list_->exact()) {
      return {.likely = seen, .sure = seen, .matches = seen};
    }

    Frequency found{.likely = seen, .sure = seen - (kStandardErrors * std::sqrt(seen * (weight - 1)))};
    // The Count-Min sketch also counts keys that the list has dropped. Its estimate includes the other keys that fall
    // in the same cell, so their expected share is subtracted.
    const auto counted = static_cast<double>(counts_->estimate(hash));
    const auto most = static_cast<double>(entry != nullptr ? entry->most() : list_->floor());
    const double net = std::min(most, counted - (static_cast<double>(counts_->total()) / CountMin::kWidth));
    const double sure_net = net - (kStandardErrors * std::sqrt(counted * weight));
    if (sure_net > std::max(found.sure, 0.0)) {
      found = {.likely = std::max(seen, net), .sure = sure_net};
    }

    if (found.sure > 1) {
      return {.likely = found.likely, .sure = found.sure, .matches = found.likely};
    }
    return {.likely = std::max(found.likely, 1.0), .sure = 1, .matches = 1};
  }

  [[nodiscard]] std::string_view label(std::uint64_t hash) const {
    const SpaceSaving::Entry* entry = list_->find(hash);
    return entry != nullptr ? list_->label(*entry) : std::string_view{};
  }

 private:
  const SpaceSaving* list_;
  const CountMin* counts_;
};

double output_of_key(const JoinTraits& join, double probe, double build, double pairs) {
  if (probe == 0) {
    return join.keeps_unmatched_build ? build : 0;
  }
  if (build == 0) {
    return join.keeps_unmatched_probe ? probe : 0;
  }
  if (join.one_per_probe) {
    return probe;
  }
  return join.emits_pairs ? pairs : build;
}

HeavyKey describe(std::uint64_t hash, const JoinTraits& join, const Sketches& probe_side, const Sketches& build_side) {
  const Frequency probe = probe_side.frequency(hash);
  const Frequency build = build_side.frequency(hash);
  const double likely_pairs = std::max({probe.matches * build.matches, probe.likely, build.likely});
  const std::string_view label = probe_side.label(hash);
  return {.hash = hash,
          .label = label.empty() ? build_side.label(hash) : label,
          .likely = {.probe = probe.likely,
                     .build = build.likely,
                     .output = output_of_key(join, probe.likely, build.likely, likely_pairs)},
          .sure = {.probe = probe.sure,
                   .build = build.sure,
                   .output = output_of_key(join, probe.sure, build.sure, probe.sure * build.sure)}};
}

}  // namespace

std::vector<HeavyKey> heavy_keys(JoinType type, const Sides& sides) {
  const auto* probe_list = sides.probe.find<SpaceSaving>();
  const auto* build_list = sides.build.find<SpaceSaving>();
  const auto* probe_counts = sides.probe.find<CountMin>();
  const auto* build_counts = sides.build.find<CountMin>();
  if (probe_list == nullptr || build_list == nullptr || probe_counts == nullptr || build_counts == nullptr) {
    return {};
  }
  const Sketches probe(*probe_list, *probe_counts);
  const Sketches build(*build_list, *build_counts);
  std::vector<HeavyKey> keys;
  for (const auto& entry : probe_list->entries()) {
    keys.push_back(describe(entry.hash, traits(type), probe, build));
  }
  for (const auto& entry : build_list->entries()) {
    if (probe_list->find(entry.hash) == nullptr) {
      keys.push_back(describe(entry.hash, traits(type), probe, build));
    }
  }
  return keys;
}

double light_output(JoinType type, double probe_rows, double build_rows) {
  return output_of_key(traits(type), probe_rows, build_rows, std::max(probe_rows, build_rows));
}

}  // namespace merganser::adapt
