// Walks a distributed part of a query from the top down, and cuts it into stages.
//
// Planning an operator hands every stage below it to the executor, and returns the fragment that would yield the
// operator's rows. So each decision rests on the sizes and the placement that really arose.
#pragma once

#include <unordered_map>

#include "planner/demand.h"
#include "planner/join/join_parts.h"
#include "planner/plan_listener.h"
#include "planner/repeated_scans.h"
#include "planner/splitter.h"
#include "planner/stages.h"
#include "protocol/table_layout.h"
#include "stage/settings.h"

namespace merganser {

// What the parts of one query share while they are planned.
struct PlanningContext {
  Settings settings;
  LayoutLookup layout_of;
  TableNameLookup table_of;
  Stages stages;
  PlanListener& listener;

  // How many of each have been numbered so far.
  JoinId joins = 0;
  std::uint32_t filter_uses = 0;
  CounterId counters = 0;
  RegionId regions = 0;
};

class Planner {
 public:
  // Numbers the joins of `root`, which is what plan() will be given.
  Planner(PlanningContext& context, duckdb::ClientContext& client, const Operator& root);

  Fragment plan(OperatorPtr op, Demand demand = {});

  [[nodiscard]] PlanningContext& context() const { return context_; }
  [[nodiscard]] const Settings& settings() const { return context_.settings; }
  [[nodiscard]] Stages& stages() const { return context_.stages; }
  [[nodiscard]] PlanListener& listener() const { return context_.listener; }
  [[nodiscard]] duckdb::ClientContext& client() const { return client_; }
  [[nodiscard]] JoinId id_of(const Operator& join) const { return join_ids_.at(&join); }

  // Runs the subtree to a hold, and puts an operator that reads the hold in its place. The profile calls the rows
  // `name`.
  const StageOutputPtr& hold_in_place(OperatorPtr& subtree, const std::string& name, const std::string& purpose);
  // Returns a step that counts the rows that pass it, and makes `tally` refer to that count.
  [[nodiscard]] CountStep count_into(RowTally& tally) const;

  // Ends the stage if a join's copied rows still await their outcomes. Any operator may then go on top.
  Fragment settle(Fragment rows);
  // Brings the rows to segment 0, in order.
  Fragment gather(Fragment rows, const std::string& purpose);
  // Brings rows that agree on `keys`, NULLs included, to one segment. The keys must be routable.
  Fragment redistribute(Fragment rows, const Expressions& keys, const std::string& purpose,
                        std::uint32_t bucket_count = adapt::kBuckets);
  // Does the same for `op`, unless such rows are together already. If no key is routable, it gathers the rows.
  Fragment bring_together(Fragment rows, const Expressions& keys, const Operator& op);
  // Puts the filter in the scan, if the column comes straight from one. Otherwise it goes on top of the rows, which the
  // profile then calls `target`.
  void add_filter(Fragment& rows, const PushedFilter& filter, const std::string& target);
  void note_one_segment(const Operator& op) const;

 private:
  void number_joins(const Operator& op);
  Fragment plan_by_type(OperatorPtr op, Demand& demand);
  Fragment plan_child(Operator& op, Demand& demand);
  Fragment plan_scan(OperatorPtr op);
  Fragment plan_row_by_row(OperatorPtr op, Demand& demand);
  Fragment plan_on_one_segment(OperatorPtr op);
  Fragment plan_cte(OperatorPtr op, Demand& demand);
  Fragment plan_subquery_join(OperatorPtr op, Demand& demand);

  // These are in plan_recursion.cpp.
  Fragment plan_recursion(OperatorPtr op);
  Fragment recurse_on_one_segment(OperatorPtr op);
  void hold_recursion_inputs(Operator& op, Fragment& whole);

  // These are in plan_grouping.cpp.
  Fragment plan_aggregate(OperatorPtr op, Demand& demand);
  Fragment aggregate_in_two_phases(Fragment rows, const duckdb::LogicalAggregate& aggregate);
  Fragment plan_distinct(OperatorPtr op, Demand& demand);
  Fragment distinct(Fragment rows, OperatorPtr op);
  Fragment plan_window(OperatorPtr op, Demand& demand);
  Fragment plan_union(OperatorPtr op, Demand& demand);
  Fragment plan_set_difference(OperatorPtr op);

  // These are in plan_ordering.cpp.
  Fragment plan_sort(OperatorPtr op, Demand& demand);
  void put_in_single_values(ExpressionPtr& expression, OperatorPtr& input);
  ExpressionPtr single_value(OperatorPtr& op, Column column);
  Fragment plan_limit(OperatorPtr op);

  PlanningContext& context_;
  duckdb::ClientContext& client_;
  RepeatedScans repeated_scans_;
  bool has_limit_;  // which may be all that ends a recursion
  std::unordered_map<const Operator*, JoinId> join_ids_;
};

// Whether a key can be evaluated once more, to route by, and hashes as it compares.
[[nodiscard]] bool is_routable(const Expression& key);

}  // namespace merganser
