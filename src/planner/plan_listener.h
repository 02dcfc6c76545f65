// What the planner tells of its decisions. The planner never reads any of it back, and the profile is made from it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "adapt/decide.h"
#include "adapt/static_planner.h"
#include "planner/join/join_parts.h"
#include "stage/fragment.h"

namespace merganser {

using RegionId = std::uint32_t;

// How a join's rows will move. "Build" and "probe" are the sides after any swap.
struct JoinDecision {
  JoinType type = JoinType::kInner;
  Motion planned = Motion::kLocal;
  adapt::Verdict verdict{};
  double switch_factor = 0;
  bool probe_was_placed = false;  // a redistribution would not have moved the planned probe side
  bool summary_lost = false;
  const StageFigures* build = nullptr;
  const StageFigures* probe = nullptr;  // null if the probe side streams
};

// A number of rows that is known now, or that a counter in a later stage will find.
struct RowTally {
  std::uint64_t rows = 0;
  std::optional<CounterId> counter{};
};

// The order in which a region's joins will run.
struct RegionDecision {
  struct Input {
    std::string name;
    std::uint64_t estimated_rows = 0;
    RowTally rows{};
  };
  struct EarlyAggregation {
    std::string input;
    RowTally rows_in{};
    RowTally rows_out{};
  };

  std::vector<Input> inputs{};
  std::string planned_order{};
  std::string actual_order{};
  std::string reason{};
  std::vector<std::string> rules{};
  std::string aggregation_reason{};
  std::vector<EarlyAggregation> early_aggregations{};
  std::string key_grouping_reason{};
};

// Joins, filter uses and regions are first reported in the order of their numbers.
class PlanListener {
 public:
  PlanListener() = default;
  PlanListener(const PlanListener&) = delete;
  PlanListener& operator=(const PlanListener&) = delete;
  PlanListener(PlanListener&&) = delete;
  PlanListener& operator=(PlanListener&&) = delete;
  virtual ~PlanListener() = default;

  // This comes again if a region gives the number to another join.
  virtual void join_found(JoinId /*join*/, const JoinParts& /*parts*/) {}
  virtual void join_estimated(JoinId /*join*/, const adapt::RowEstimates& /*rows*/) {}
  virtual void join_decided(JoinId /*join*/, const JoinDecision& /*decision*/) {}
  // For a join that no rule is asked about.
  virtual void join_left_as_planned(JoinId /*join*/, Motion /*planned*/, const std::string& /*reason*/) {}
  virtual void filter_placed(const PushedFilter& /*filter*/, const std::string& /*target*/) {}
  // This comes once before the region's inputs run, and again when its order is settled.
  virtual void region_planned(RegionId /*region*/, const RegionDecision& /*decision*/) {}
  virtual void operator_left_on_one_segment(const std::string& /*name*/) {}
};

}  // namespace merganser
