// Walks a distributed part of a plan and runs it. Planner an operator runs every stage below it, and returns the
// fragment that would yield its rows. So each motion follows from the placement that really arose.
#pragma once

#include <unordered_map>

#include "planner/stages.h"
#include "planner/demand.h"
#include "planner/join/join_parts.h"

namespace merganser {

class Planner {
 public:
  // Numbers the plan's joins.
  Planner(StageRunner& runner, duckdb::ClientContext& client, const Operator& plan);

  Fragment plan(OperatorPtr op, Demand demand = {});

  [[nodiscard]] StageRunner& runner() const { return runner_; }
  [[nodiscard]] duckdb::ClientContext& client() const { return client_; }
  [[nodiscard]] JoinId id_of(const Operator& join) const { return join_ids_.at(&join); }
  // Whether the order of joins follows from what their inputs turn out to be.
  [[nodiscard]] bool measures_joins() const;

  // Lets any operator go on top.
  Fragment settle(Fragment rows);
  // Onto segment 0, in order.
  Fragment gather(Fragment rows, const std::string& purpose);
  // So that rows that agree on `keys`, NULLs included, are on one segment. The keys are routable.
  Fragment redistribute(Fragment rows, const Expressions& keys, const std::string& purpose,
                        std::uint32_t bucket_count = adapt::kBuckets);
  // Does nothing if they already are. Gathers if no key is routable, and then lists `op` in the profile.
  Fragment bring_together(Fragment rows, const Expressions& keys, const Operator& op);
  // In the scan, if the column comes straight from one. Otherwise on top, and the profile then calls the rows `target`.
  void add_filter(Fragment& rows, const PushedFilter& filter, const std::string& target);

 private:
  void number_joins(const Operator& op);
  Fragment plan_by_type(OperatorPtr op, Demand& demand);
  Fragment plan_child(Operator& op, Demand& demand);
  Fragment plan_scan(OperatorPtr op);
  Fragment plan_row_by_row(OperatorPtr op, Demand& demand);
  Fragment plan_on_one_segment(OperatorPtr op);
  Fragment plan_cte(OperatorPtr op, Demand& demand);
  Fragment plan_subquery_join(OperatorPtr op, Demand& demand);
  Fragment plan_recursion(OperatorPtr op);
  void hold_recursion_inputs(Operator& op, Fragment& whole);

  // In plan_grouping.cpp.
  Fragment plan_aggregate(OperatorPtr op, Demand& demand);
  Fragment aggregate_in_two_phases(Fragment rows, const duckdb::LogicalAggregate& aggregate);
  Fragment plan_distinct(OperatorPtr op, Demand& demand);
  Fragment distinct(Fragment rows, OperatorPtr op);
  Fragment plan_window(OperatorPtr op, Demand& demand);
  Fragment plan_union(OperatorPtr op, Demand& demand);
  Fragment plan_set_difference(OperatorPtr op);

  // In plan_ordering.cpp.
  Fragment plan_sort(OperatorPtr op, Demand& demand);
  void put_in_single_values(ExpressionPtr& expression, OperatorPtr& input);
  ExpressionPtr single_value(OperatorPtr& op, Column column);
  Fragment plan_limit(OperatorPtr op);

  StageRunner& runner_;
  duckdb::ClientContext& client_;
  std::unordered_map<const Operator*, JoinId> join_ids_;
};

void describe_join(const JoinParts& parts, JoinProfile& profile);

// Whether a key can be evaluated once more, to route by, and hashes as it compares.
[[nodiscard]] bool is_routable(const Expression& key);

}  // namespace merganser
