#include "adapt/group_by_key.h"

#include <algorithm>

#include "adapt/cost_model.h"
#include "adapt/figures.h"

namespace merganser::adapt {
namespace {

// Reading a byte from the join's table, hashing it, and comparing it with its group's.
constexpr double kGroupedNsPerByte = 1.5;
constexpr double kUniquenessCheckNs = 25;
constexpr double kKeyGroupingFactor = 1.5;

}  // namespace

KeyGroupingVerdict group_by_key(const Policy& policy, const KeyGrouping& grouping, const Cluster& cluster) {
  const auto& [input_rows, bytes, grouped_rows, first_rows] = grouping;
  const CostConstants& costs = cluster.costs;
  const double groups = std::min(grouped_rows, input_rows);
  const double wide_table_ns = input_rows * bytes * costs.build_ns_per_byte;
  const double carrying_ns = wide_table_ns + (grouped_rows * bytes * kGroupedNsPerByte);
  // The first few groups are the build side of the fetch, and so spare it the wide table.
  const double fetching_ns =
      first_rows
          ? std::min(groups, *first_rows) * (kJoinedRowNs + (bytes * costs.build_ns_per_byte))
          : wide_table_ns + (input_rows * costs.build_ns_per_row) + (groups * (costs.uncached_probe_ns + kJoinedRowNs));
  const double carrying = shared_ms(carrying_ns / cluster.segments, cluster);
  const double fetching = shared_ms((fetching_ns + (input_rows * kUniquenessCheckNs)) / cluster.segments, cluster);
  const double saving = carrying - fetching;
  // Without a limit, both ways build the wide table, so the dead zone goes by the rest.
  const double common = first_rows ? 0 : shared_ms(wide_table_ns / cluster.segments, cluster);
  const bool pays = carrying - common > kKeyGroupingFactor * (fetching - common) && worth_switching(policy, saving);
  return {.pays = pays,
          .reason = "grouping by all columns " + time_text(carrying) + " against by the key alone " +
                    time_text(fetching) + (pays ? "" : ", too small a saving")};
}

}  // namespace merganser::adapt
