// Operators that compare rows with each other: aggregates, DISTINCT, windows and set operations.
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_binder.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "planner/planner.h"
#include "planner/region/plan_region.h"
#include "planner/regrouping.h"
#include "planner/spread/spread_quantiles.h"
#include "planner/spread/spread_window.h"
#include "stage/description.h"
#include "stage/two_phase.h"

namespace merganser {
namespace {

using duckdb::BoundAggregateExpression;
using duckdb::LogicalAggregate;

// The arguments that all DISTINCT aggregates share: none if there is no such aggregate, and nothing if they differ.
std::optional<Expressions> distinct_arguments(const LogicalAggregate& aggregate) {
  const Expressions* shared = nullptr;
  for (const ExpressionPtr& expression : aggregate.expressions) {
    const auto& call = expression->Cast<BoundAggregateExpression>();
    if (!call.IsDistinct()) {
      continue;
    }
    if (shared != nullptr && !Expression::ListEquals(*shared, call.children)) {
      return std::nullopt;
    }
    if (!std::ranges::all_of(call.children, [](const auto& argument) { return is_routable(*argument); })) {
      return std::nullopt;
    }
    shared = &call.children;
  }
  return shared != nullptr ? copy_all(*shared) : Expressions();
}

bool sets_can_share_a_phase(const LogicalAggregate& aggregate) {
  if (aggregate.grouping_sets.size() <= 1 || aggregate.groups.empty() || !has_two_phases(aggregate)) {
    return false;
  }
  const std::optional<Expressions> arguments = distinct_arguments(aggregate);
  return arguments && arguments->empty();
}

OperatorPtr copy_distinct(const duckdb::LogicalDistinct& op) {
  auto copy = duckdb::make_uniq<duckdb::LogicalDistinct>(copy_all(op.distinct_targets), op.distinct_type);
  if (op.order_by) {
    copy->order_by = op.order_by->Copy();
  }
  copy->types = op.types;
  return copy;
}

OperatorPtr distinct_of_all_columns(const Types& types) {
  OperatorPtr distinct =
      duckdb::make_uniq<duckdb::LogicalDistinct>(column_refs(types, types.size()), duckdb::DistinctType::DISTINCT);
  distinct->types = types;
  return distinct;
}

// A DISTINCT of whole rows runs as a grouping, as our table is the faster one.
void add_distinct(Fragment& rows, OperatorPtr op) {
  auto& distinct = op->Cast<duckdb::LogicalDistinct>();
  if (distinct.order_by ||
      !Expression::ListEquals(distinct.distinct_targets, column_refs(rows.types(), rows.types().size()))) {
    return rows.add(std::move(op));
  }
  auto grouping = duckdb::make_uniq<LogicalAggregate>(0, 0, Expressions());
  grouping->groups = std::move(distinct.distinct_targets);
  grouping->types = rows.types();
  ColumnSources sources(rows.types().size());
  std::ranges::transform(grouping->groups, sources.begin(),
                         [](const ExpressionPtr& key) { return source_column(*key); });
  add_aggregate(rows, whole_phase(std::move(grouping)), sources);
}

// A set operation without ALL ignores duplicates, so the joins below it may drop them as they would for a DISTINCT.
Fragment plan_side_of_set(Planner& planner, const Operator& set, OperatorPtr side, Demand demand) {
  if (!set.Cast<duckdb::LogicalSetOperation>().setop_all) {
    OperatorPtr as_if = distinct_of_all_columns(side->types);
    as_if->children.push_back(std::move(side));
    order_region(planner, as_if, demand);
    side = std::move(as_if->children[0]);
  }
  return planner.settle(planner.plan(std::move(side), std::move(demand)));
}

}  // namespace

Fragment Planner::plan_aggregate(OperatorPtr op, Demand& demand) {
  auto& aggregate = op->Cast<LogicalAggregate>();
  Fragment rows = plan_child(*op, demand);
  for (const auto regroup : {roll_up_by_levels, group_distinct_values}) {
    if (std::optional<Fragment> groups = regroup(*this, rows, aggregate)) {
      return *std::move(groups);
    }
  }
  Expressions keys;
  ColumnSources sources(op->types.size());
  for (const Column group : common_groups(aggregate)) {
    keys.push_back(aggregate.groups[group]->Copy());
    sources[group] = source_column(*keys.back());
  }

  if (!rows.is_together(keys) && has_two_phases(aggregate)) {
    const std::optional<Expressions> arguments = distinct_arguments(aggregate);
    if (arguments && arguments->empty()) {
      return aggregate_in_two_phases(std::move(rows), aggregate);
    }
    if (arguments && keys.empty()) {
      // Each segment then has values of its own.
      return aggregate_in_two_phases(bring_together(std::move(rows), *arguments, *op), aggregate);
    }
  }
  if (!rows.is_single() && can_spread_quantiles(aggregate)) {
    const HeldInput input(*this, std::move(rows), "input of aggregate");
    if (std::optional<Fragment> row = spread_quantiles(input, aggregate)) {
      return *std::move(row);
    }
    note_one_segment(*op);
    rows = read_gathered(input.held());
  }
  const bool is_one_row = aggregate.groups.empty() && aggregate.grouping_sets.size() <= 1;
  rows = bring_together(std::move(rows), keys, *op);
  if (sets_can_share_a_phase(aggregate)) {
    TwoPhases phases = split_before_sets(aggregate);
    const ColumnSources partial_sources(sources.begin(), sources.begin() + phases.partial->types.size());
    add_aggregate(rows, std::move(phases.partial), partial_sources);
    ColumnSources kept(op->types.size());
    for (const Column group : common_groups(aggregate)) {
      kept[group] = group;
    }
    add_aggregate(rows, std::move(phases.final), kept);
    return rows;
  }
  add_aggregate(rows, whole_phase(std::move(op)), sources);
  if (is_one_row) {
    rows.count = {.least = 1, .most = 1};
  }
  return rows;
}

Fragment Planner::aggregate_in_two_phases(Fragment rows, const LogicalAggregate& aggregate) {
  TwoPhases phases = split_phases(aggregate);
  const ColumnSources computed(phases.partial->types.size());
  ColumnSources key_sources(phases.keys.begin(), phases.keys.end());
  key_sources.resize(phases.final->types.size());

  add_aggregate(rows, std::move(phases.partial), computed);
  rows.estimated_rows = static_cast<double>(aggregate.estimated_cardinality);
  Expressions keys;
  for (const Column key : phases.keys) {
    keys.push_back(column_ref(rows.types(), key));
  }
  rows = keys.empty() ? gather(std::move(rows), "partial aggregate") : bring_together(std::move(rows), keys, aggregate);
  add_aggregate(rows, std::move(phases.final), key_sources);
  rows.project(std::move(phases.outputs));
  if (keys.empty()) {
    rows.count = {.least = 1, .most = 1};
  }
  return rows;
}

Fragment Planner::plan_distinct(OperatorPtr op, Demand& demand) {
  Fragment rows = plan_child(*op, demand);
  return distinct(std::move(rows), std::move(op));
}

Fragment Planner::distinct(Fragment rows, OperatorPtr op) {
  const auto& distinct = op->Cast<duckdb::LogicalDistinct>();
  const Expressions& keys = distinct.distinct_targets;
  if (!rows.is_together(keys) && std::ranges::none_of(keys, &Expression::IsVolatile)) {
    // The first of the first rows is the first, so this only thins what moves.
    add_distinct(rows, copy_distinct(distinct));
  }
  rows = bring_together(std::move(rows), keys, *op);
  add_distinct(rows, std::move(op));
  rows.count = rows.count.or_fewer();
  return rows;
}

Fragment Planner::plan_window(OperatorPtr op, Demand& demand) {
  Fragment rows = plan_child(*op, demand);
  if (!rows.is_single() && can_spread_windows(client_, op->expressions)) {
    const HeldInput input(*this, std::move(rows), "input of window");
    if (std::optional<Fragment> spread = spread_windows(input, op->expressions)) {
      return *std::move(spread);
    }
    note_one_segment(*op);
    rows = read_gathered(input.held());
  }
  const Expressions keys = common_partitions(op->expressions);
  const bool all_partitioned = std::ranges::none_of(op->expressions, [](const ExpressionPtr& window) {
    return window->Cast<duckdb::BoundWindowExpression>().partitions.empty();
  });
  if (!keys.empty() || !all_partitioned || rows.is_single()) {
    rows = bring_together(std::move(rows), keys, *op);
    rows.add(std::move(op));
    return rows;
  }
  // With no partition in common, each function gets the motion that it needs.
  for (ExpressionPtr& function : op->expressions) {
    rows = bring_together(std::move(rows), function->Cast<duckdb::BoundWindowExpression>().partitions, *op);
    OperatorPtr window = duckdb::make_uniq<duckdb::LogicalWindow>(0);
    window->types = rows.types();
    window->types.push_back(function->return_type);
    window->expressions.push_back(std::move(function));
    rows.add(std::move(window));
  }
  return rows;
}

Fragment Planner::plan_union(OperatorPtr op, Demand& demand) {
  const bool keeps_duplicates = op->Cast<duckdb::LogicalSetOperation>().setop_all;
  std::vector<Fragment> branches;
  for (OperatorPtr& child : op->children) {
    branches.push_back(plan_side_of_set(*this, *op, std::move(child), {.filters = demand.filters}));
  }
  demand.filters.clear();
  Fragment rows = union_of(std::move(branches));
  if (keeps_duplicates) {
    return rows;
  }
  return distinct(std::move(rows), distinct_of_all_columns(op->types));
}

Fragment Planner::plan_set_difference(OperatorPtr op) {
  Fragment left = plan_side_of_set(*this, *op, std::move(op->children[0]), {});
  Fragment right = plan_side_of_set(*this, *op, std::move(op->children[1]), {});
  Expressions keys;
  std::vector<adapt::JoinKey> key_columns;
  for (ExpressionPtr& key : column_refs(op->types, op->types.size())) {
    const LogicalType type = key->return_type;
    duckdb::ExpressionBinder::PushCollation(client_, key, type);
    if (!is_routable(*key)) {
      continue;
    }
    key_columns.push_back({.column = plain_column(*key), .null_safe = true});
    keys.push_back(std::move(key));
  }

  const std::string purpose = "input of " + operator_name(*op);
  if (keys.empty() || (left.is_single() && right.is_single())) {
    if (!left.is_single() || !right.is_single()) {
      note_one_segment(*op);
    }
    left = gather(std::move(left), purpose);
    right = gather(std::move(right), purpose);
  } else {
    const auto order = adapt::hashed_on(left.placement, key_columns);
    const std::uint32_t bucket_count = order ? left.placement.bucket_count : adapt::kBuckets;
    if (order) {
      Expressions placed;
      for (const std::uint32_t key : *order) {
        placed.push_back(keys[key]->Copy());
      }
      keys = std::move(placed);
    } else {
      left = redistribute(std::move(left), keys, purpose);
    }
    if (!order || adapt::hashed_on(right.placement, key_columns) != order ||
        right.placement.bucket_count != bucket_count) {
      right = redistribute(std::move(right), keys, purpose, bucket_count);
    }
  }
  left.add(std::move(op));
  left.plan->children.push_back(left.absorb(std::move(right)));
  left.count = left.count.or_fewer();
  return left;
}

}  // namespace merganser
