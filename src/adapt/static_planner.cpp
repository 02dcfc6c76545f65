#include "adapt/static_planner.h"

namespace merganser::adapt {
namespace {

constexpr double kMaxBroadcastRows = 100'000;

// A broadcast row is sent once and received by every segment; a redistributed row is sent and received once.
bool broadcast_handles_fewer_rows(const JoinPlan& join, RowEstimates rows, int segments) {
  const double redistributed = (join.build_placed ? 0 : rows.build) + (join.probe_placed ? 0 : rows.probe);
  return rows.build * (segments + 1) < 2 * redistributed;
}

}  // namespace

Motion plan_motion(StaticPlanner planner, const JoinPlan& join, RowEstimates rows, int segments) {
  if (segments == 1) {
    return Motion::kLocal;
  }
  const bool broadcast = !join.can_redistribute() || planner == StaticPlanner::kBroadcast ||
                         (planner == StaticPlanner::kThreshold && rows.build <= kMaxBroadcastRows) ||
                         (planner == StaticPlanner::kLinear && broadcast_handles_fewer_rows(join, rows, segments));
  return broadcast ? Motion::kBroadcast : Motion::kRedistribute;
}

}  // namespace merganser::adapt
