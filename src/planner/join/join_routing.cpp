#include "planner/join/join_routing.h"

#include <map>

namespace merganser {
namespace {

using From = JoinOutput::From;

bool keeps_unmatched(JoinType type, JoinSide side) {
  return side == JoinSide::kProbe ? adapt::traits(type).keeps_unmatched_probe
                                  : adapt::traits(type).keeps_unmatched_build;
}

bool stays_in_place(const adapt::JoinPlan& plan, JoinSide side) {
  return plan.hot_keys.empty() && (side == JoinSide::kProbe ? plan.probe_placed : plan.build_placed);
}

bool is_copied(const adapt::HotKey& key, JoinSide side) { return key.copy_probe == (side == JoinSide::kProbe); }

// Every hash bucket goes to its segment, but for those that are split.
std::vector<Route> hashed_routes(const adapt::JoinPlan& plan, JoinSide side) {
  std::vector<Route> routes{{.motion = Motion::kRedistribute, .buckets = kHashBuckets}};
  if (!plan.by_bucket) {
    return routes;
  }
  std::map<std::uint32_t, Motion> split;
  for (const adapt::HotKey& key : plan.hot_keys) {
    split[adapt::bucket_of(key.hash)] = is_copied(key, side) ? Motion::kBroadcast : Motion::kRoundRobin;
  }
  for (const auto& [bucket, motion] : split) {
    routes.back().buckets.end = bucket;
    routes.push_back({.motion = motion, .buckets = only_bucket(bucket)});
    routes.push_back({.motion = Motion::kRedistribute, .buckets = {.begin = bucket + 1, .end = kHashBuckets.end}});
  }
  return routes;
}

// Whether some output rows have NULL in place of this side's columns.
bool is_padded(JoinType type, From side) {
  return keeps_unmatched(type, side == From::kProbe ? JoinSide::kBuild : JoinSide::kProbe);
}

// The output columns that hold this side's key in every row.
void add_key_outputs(const JoinInput& input, From side, std::size_t key, const std::vector<JoinOutput>& outputs,
                     std::vector<Column>& columns) {
  for (Column c = 0; c < outputs.size(); ++c) {
    if (outputs[c].from != side) {
      continue;
    }
    if (outputs[c].column == input.keys[key].column || outputs[c].column == input.key_sources[key]) {
      columns.push_back(c);
    }
  }
}

Placement placement_of_hashed(JoinType type, const Hashing& hashing, const JoinInput& probe, const JoinInput& build,
                              const std::vector<JoinOutput>& outputs) {
  Placement placement{.kind = Placement::Kind::kHashed, .keys = {}, .bucket_count = hashing.bucket_count};
  const bool keeps_null_keys = is_padded(type, From::kProbe) || is_padded(type, From::kBuild);
  for (const std::uint32_t key : hashing.keys) {
    std::vector<Column>& columns = placement.keys.emplace_back();
    if (!is_padded(type, From::kProbe)) {
      add_key_outputs(probe, From::kProbe, key, outputs, columns);
    }
    if (!is_padded(type, From::kBuild)) {
      add_key_outputs(build, From::kBuild, key, outputs, columns);
    }
    if (columns.empty()) {
      return {};
    }
    placement.nulls_unmoved |= keeps_null_keys && !probe.keys[key].null_safe;
  }
  return placement;
}

Placement placement_of_probe(JoinType type, const JoinInput& probe, const JoinInput& build,
                             const std::vector<JoinOutput>& outputs) {
  ColumnSources sources(outputs.size());
  for (Column c = 0; c < outputs.size(); ++c) {
    if (outputs[c].from == From::kProbe) {
      sources[c] = outputs[c].column;
    }
    for (std::size_t key = 0; type == JoinType::kInner && outputs[c].from == From::kBuild && key < build.keys.size();
         ++key) {
      if (build.keys[key].column == outputs[c].column) {
        sources[c] = probe.keys[key].column;
      }
    }
  }
  return adapt::remap(probe.placement(), sources);
}

}  // namespace

Hashing choose_hashing(const JoinInput& probe, const JoinInput& build) {
  const std::vector<std::uint32_t> all_keys = mapped_columns({}, probe.keys.size());
  const auto probe_keys = probe.hashed_keys();
  const auto build_keys = build.hashed_keys();
  Hashing hashing{.keys = probe_keys.value_or(build_keys.value_or(all_keys))};
  if (probe_keys || build_keys) {
    hashing.bucket_count = (probe_keys ? probe : build).placement().bucket_count;
  }
  hashing.probe_placed = probe_keys.has_value();
  hashing.build_placed = build_keys == hashing.keys && build.placement().bucket_count == hashing.bucket_count;
  hashing.uses_all_keys = hashing.keys == all_keys;
  return hashing;
}

std::vector<KeySpec> hashed_key_columns(const JoinInput& input, const Hashing& hashing) {
  std::vector<KeySpec> keys;
  keys.reserve(hashing.keys.size());
  for (const std::uint32_t key : hashing.keys) {
    keys.push_back(input.keys[key]);
  }
  return keys;
}

std::optional<HoldSpec> recut_for(const adapt::JoinPlan& plan, const Hashing& hashing, const JoinInput& input,
                                  JoinSide side) {
  if (plan.motion != Motion::kRedistribute || stays_in_place(plan, side)) {
    return std::nullopt;
  }
  HoldSpec spec{.keys = hashed_key_columns(input, hashing), .bucketing = Bucketing::kForRouting};
  const bool sorts_keys_apart = !plan.hot_keys.empty() && !plan.by_bucket;
  if (sorts_keys_apart) {
    for (const adapt::HotKey& key : plan.hot_keys) {
      (is_copied(key, side) ? spec.copied_hashes : spec.dealt_hashes).push_back(key.hash);
    }
    return spec;
  }
  const bool serves = input.held && input.held->spec.bucketing == spec.bucketing && input.held->spec.keys == spec.keys;
  return serves ? std::nullopt : std::optional(spec);
}

HoldRead read_for(const adapt::JoinPlan& plan, const JoinInput& input, JoinSide side, bool probe_is_single) {
  const HoldSpec& spec = input.held->spec;
  HoldRead read{.hold = input.held->id, .bucket_count = plan.bucket_count};
  // Rows whose NULL key cannot match are left behind, unless they are kept unmatched.
  const bool needs_nulls = keeps_unmatched(plan.type, side) || spec.bucketing == Bucketing::kNone;
  const BucketRange needed = needs_nulls ? kAllBuckets : kHashBuckets;
  if (plan.motion == Motion::kLocal || (plan.motion == Motion::kRedistribute && stays_in_place(plan, side))) {
    read.routes = {{.motion = Motion::kLocal, .buckets = needed}};
  } else if (plan.motion != Motion::kRedistribute) {
    const Motion of_probe = plan.deal_probe ? Motion::kRoundRobin : Motion::kLocal;
    const Motion of_build = probe_is_single ? Motion::kGather : Motion::kBroadcast;
    read.routes = {{.motion = side == JoinSide::kProbe ? of_probe : of_build, .buckets = needed}};
  } else {
    read.routes = hashed_routes(plan, side);
    if (needs_nulls && input.held->null_key_rows > 0) {
      read.routes.push_back(
          {.motion = plan.deal_nulls ? Motion::kRoundRobin : Motion::kLocal, .buckets = only_bucket(kNullBucket)});
    }
    if (!spec.copied_hashes.empty()) {
      read.routes.push_back({.motion = Motion::kBroadcast, .buckets = only_bucket(kCopiedBucket)});
    }
    if (!spec.dealt_hashes.empty()) {
      read.routes.push_back({.motion = Motion::kRoundRobin, .buckets = only_bucket(kDealtBucket)});
    }
  }
  return read;
}

Placement output_placement(const adapt::JoinPlan& plan, const Hashing& hashing, const JoinInput& probe,
                           const JoinInput& build, const std::vector<JoinOutput>& outputs) {
  if (plan.motion == Motion::kRedistribute) {
    return plan.hot_keys.empty() ? placement_of_hashed(plan.type, hashing, probe, build, outputs) : Placement{};
  }
  if (plan.deal_probe) {
    return {};
  }
  if (probe.placement().kind == Placement::Kind::kSingle) {
    return on_first_segment();
  }
  return adapt::traits(plan.type).settles_build ? Placement{} : placement_of_probe(plan.type, probe, build, outputs);
}

}  // namespace merganser
