#include "adapt/cost_model.h"

#include <algorithm>

namespace merganser::adapt {
namespace {

constexpr double kNsPerMs = 1e6;

// The largest share of a side that one segment holds now.
double largest_held_share(const SideStats& side, const Cluster& cluster) {
  double share = 1.0 / cluster.segments;
  if (!side.held() || side.rows == 0) {
    return share;
  }
  for (const Summary& segment : side.picture->segments) {
    if (const auto* sizes = segment.find<Sizes>()) {
      share = std::max(share, static_cast<double>(sizes->rows) / side.rows);
    }
  }
  return share;
}

// The largest share that one segment gets by hashing. Skew counts only where no split can level it.
double largest_hashed_share(const SideStats& side, bool splittable, const JoinPlan& plan, const Cluster& cluster) {
  double share = 1.0 / cluster.segments;
  const auto* buckets = side.find<BucketRows>();
  if (splittable || buckets == nullptr || side.rows == 0) {
    return share;
  }
  for (int segment = 0; segment < cluster.segments; ++segment) {
    const auto rows = buckets->rows_in(buckets_of(segment, cluster.segments, plan.bucket_count));
    share = std::max(share, static_cast<double>(rows) / side.rows);
  }
  return share;
}

// What a motion asks of the busiest segment.
struct Traffic {
  double build_share = 1;  // of that side, joined here
  double probe_share = 1;
  double sent_bytes = 0;
  double received_bytes = 0;
  double bytes_moved = 0;  // by all segments
  bool holds_probe = false;
};

Traffic copying(const Sides& sides, const Cluster& cluster) {
  const double others = cluster.segments - 1;
  return {.probe_share = 1.0 / cluster.segments,
          .sent_bytes = sides.build.bytes * largest_held_share(sides.build, cluster) * others,
          .received_bytes = sides.build.bytes * others / cluster.segments,
          .bytes_moved = sides.build.bytes * others};
}

Traffic hashing(const JoinPlan& plan, const Sides& sides, const Cluster& cluster) {
  const bool can_deal_build = plan.may_split && (traits(plan.type).can_copy_probe || plan.can_swap());
  Traffic traffic{.build_share = largest_hashed_share(sides.build, can_deal_build, plan, cluster),
                  .probe_share = largest_hashed_share(sides.probe, plan.may_split, plan, cluster),
                  .holds_probe = !plan.probe_placed};
  const auto send = [&](const SideStats& side, double hashed_share) {
    const double leaving = side.bytes * (cluster.segments - 1) / cluster.segments;
    traffic.sent_bytes += leaving * largest_held_share(side, cluster);
    traffic.received_bytes += leaving * hashed_share;
    traffic.bytes_moved += leaving;
  };
  if (!plan.build_placed) {
    send(sides.build, traffic.build_share);
  }
  if (!plan.probe_placed) {
    send(sides.probe, traffic.probe_share);
  }
  return traffic;
}

double lookup_ns(double table_size, const Cluster& cluster) {
  const double cached = table_size > kCacheBytes ? kCacheBytes / table_size : 1;
  return (cached * cluster.costs.cached_probe_ns) + ((1 - cached) * cluster.costs.uncached_probe_ns);
}

// A broadcast leaves the probe rows where they lie, so rows with one key must still be brought together afterwards.
// The join is taken to match each probe row once. Every segment then has a partial group for each build row.
double later_motion_ms(Motion motion, const JoinPlan& plan, const Sides& sides, const Cluster& cluster) {
  if (!plan.later_motion || motion != Motion::kBroadcast || plan.probe_placed) {
    return 0;
  }
  constexpr double kRegroupedRowNs = 30;
  const auto [row_bytes, moves_groups] = *plan.later_motion;
  const double rows = moves_groups ? std::min(sides.probe.rows, sides.build.rows * cluster.segments) : sides.probe.rows;
  const SideStats moved{.rows = rows, .bytes = rows * row_bytes};
  const double received = moved.bytes * (cluster.segments - 1) / cluster.segments / cluster.segments;
  const double regrouping_ns = moves_groups ? rows * kRegroupedRowNs / cluster.segments : 0;
  return hold_ms(moved, cluster) + wire_ms(received, cluster) +
         shared_ms((received * cluster.costs.receive_ns_per_byte) + regrouping_ns, cluster);
}

}  // namespace

Cost cost_of(Motion motion, const JoinPlan& plan, const Sides& sides, const Cluster& cluster) {
  const auto& [build, probe] = sides;
  const Traffic traffic = motion == Motion::kRedistribute ? hashing(plan, sides, cluster) : copying(sides, cluster);
  const double table_size = table_bytes(build) * traffic.build_share;
  // Setting a copied row's bit in the match bitmap is about as much work again.
  const bool folds_matches =
      motion != Motion::kRedistribute && motion != Motion::kLocal && traits(plan.type).settles_build;
  const double build_ns = (build.rows * cluster.costs.build_ns_per_row * (folds_matches ? 2 : 1)) +
                          (build.bytes * cluster.costs.build_ns_per_byte);
  const double probe_row_ns = plan.keyed ? lookup_ns(table_size, cluster) : build.rows * cluster.costs.pair_ns;
  // A table that does not fit is joined bucket by bucket, so both sides wait on disk.
  const bool spills = table_size > static_cast<double>(cluster.table_memory);
  const double spilled_bytes = spills ? table_size + (probe.bytes * traffic.probe_share) : 0;
  return {.hold_ms = (traffic.holds_probe || spills) && !probe.held() ? hold_ms(probe, cluster) : 0,
          .wire_ms = wire_ms(std::max(traffic.sent_bytes, traffic.received_bytes), cluster),
          .receive_ms = shared_ms(traffic.received_bytes * cluster.costs.receive_ns_per_byte, cluster),
          .build_ms = shared_ms(build_ns * traffic.build_share, cluster),
          .probe_ms = shared_ms(probe.rows * traffic.probe_share * probe_row_ns, cluster),
          .spill_ms = spilled_bytes * cluster.costs.spill_ns_per_byte / kNsPerMs,
          .table_bytes = table_size,
          .bytes_moved = traffic.bytes_moved,
          .later_ms = later_motion_ms(motion, plan, sides, cluster)};
}

double table_bytes(const SideStats& side) { return side.bytes + (side.rows * kTableBytesPerRow); }

double hold_ms(const SideStats& side, const Cluster& cluster) {
  const double ns = (side.rows * cluster.costs.hold_ns_per_row) + (side.bytes * cluster.costs.hold_ns_per_byte);
  return shared_ms(ns / cluster.segments, cluster);
}

double pair_test_ms(const Sides& sides, const Cluster& cluster) {
  return shared_ms(sides.build.rows * sides.probe.rows * cluster.costs.pair_ns / cluster.segments, cluster);
}

double shared_ms(double thread_ns, const Cluster& cluster) { return thread_ns / cluster.threads / kNsPerMs; }

double wire_ms(double bytes, const Cluster& cluster) { return bytes / cluster.link_bandwidth * 1000; }

bool worth_switching(const Policy& policy, double saved_ms, double saved_bytes) {
  const bool exceeds_s =
      saved_ms > policy.switch_min_saving_ms || saved_bytes > static_cast<double>(policy.switch_min_saving_bytes);
  return exceeds_s && saved_ms > std::min(kSwitchMs, policy.switch_min_saving_ms);
}

}  // namespace merganser::adapt
