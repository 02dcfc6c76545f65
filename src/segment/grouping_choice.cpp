#include "segment/grouping_choice.h"

#include "duck/aggregate_binding.h"
#include "duckdb/execution/operator/projection/physical_projection.hpp"
#include "duckdb/function/function_binder.hpp"
#include "duckdb/storage/statistics/numeric_stats.hpp"
#include "exec/group/expand_operator.h"
#include "exec/group/group_operator.h"
#include "exec/group/ordered_aggregate.h"
#include "stage/two_phase.h"

namespace merganser {
namespace {

using duckdb::BoundAggregateExpression;

// DuckDB indexes an array by keys with this few combinations, which no hash table beats.
constexpr double kPerfectHashGroups = 2048;
// DuckDB gives each grouping set a table with only that set's keys. That is faster than our shared table, but each
// takes megabytes however few rows there are.
constexpr std::size_t kMostSetsWithOwnTables = 10;

bool has_few_integer_groups(const duckdb::LogicalAggregate& aggregate) {
  double combinations = 1;
  for (const auto& stats : aggregate.group_stats) {
    if (!stats || !stats->GetType().IsIntegral() || !has_ordered_word(stats->GetType())) {
      return false;
    }
    combinations *=
        duckdb::NumericStats::Max(*stats).GetValue<double>() - duckdb::NumericStats::Min(*stats).GetValue<double>() + 2;
  }
  return combinations <= kPerfectHashGroups;
}

// The bounds of a grouping's one key, if its groups can be found by the key's offset in an array.
std::optional<WordRange> dense_key_bounds(const duckdb::LogicalAggregate& aggregate) {
  if (aggregate.groups.size() != 1 || aggregate.group_stats.empty() || !aggregate.group_stats[0] ||
      has_several_sets(aggregate) || !has_plain_states(aggregate) ||
      !is_plain_integer(aggregate.groups[0]->return_type)) {
    return std::nullopt;
  }
  return WordRange{.min = duckdb::NumericStats::Min(*aggregate.group_stats[0]).GetValue<std::int64_t>(),
                   .max = duckdb::NumericStats::Max(*aggregate.group_stats[0]).GetValue<std::int64_t>()};
}

bool suits_own_table(const duckdb::LogicalAggregate& aggregate) {
  const auto suits_key = [](const ExpressionPtr& key) { return GroupShape::accepts_key(key->return_type); };
  const auto suits_call = [](const ExpressionPtr& expression) {
    const auto& call = expression->Cast<BoundAggregateExpression>();
    return !call.IsDistinct() && call.function.combine != nullptr;
  };
  const bool suits_array =
      !has_several_sets(aggregate) && has_plain_states(aggregate) && has_few_integer_groups(aggregate);
  const bool suits_separate_tables = has_several_sets(aggregate) &&
                                     aggregate.grouping_sets.size() <= kMostSetsWithOwnTables &&
                                     has_plain_states(aggregate);
  return !aggregate.groups.empty() && std::ranges::all_of(aggregate.groups, suits_key) &&
         std::ranges::all_of(aggregate.expressions, suits_call) && !suits_array && !suits_separate_tables;
}

// DuckDB's min and max keep a string on the heap, where memory_limit does not see it. arg_min and arg_max give the same
// value, and keep it in memory that is counted.
void count_memory_of_extremes(duckdb::LogicalAggregate& aggregate, duckdb::ClientContext& client) {
  for (ExpressionPtr& expression : aggregate.expressions) {
    auto& call = expression->Cast<BoundAggregateExpression>();
    if (!applies_twice(call) || !call.function.HasStateDestructorCallback() || call.children[0]->IsVolatile()) {
      continue;
    }
    Expressions arguments = copy_all(call.children);
    arguments.push_back(call.children[0]->Copy());
    ExpressionPtr counted = bind_aggregate(client, "arg_" + call.function.name, std::move(arguments),
                                           call.filter ? call.filter->Copy() : nullptr);
    if (counted->return_type == call.return_type) {
      expression = std::move(counted);
    }
  }
}

// After the aggregate's own keys come the values of its GROUPING() calls, and then the set's number.
std::vector<SetKeys> keys_of_sets(const duckdb::LogicalAggregate& aggregate) {
  std::vector<SetKeys> sets;
  for (const duckdb::GroupingSet& set : aggregate.grouping_sets) {
    SetKeys& keys = sets.emplace_back(aggregate.groups.size());
    for (std::size_t k = 0; k < keys.size(); ++k) {
      if (!set.contains(k)) {
        keys[k] = duckdb::Value(aggregate.groups[k]->return_type);
      }
    }
    for (const auto& arguments : aggregate.grouping_functions) {
      keys.emplace_back(grouping_value(set, arguments));
    }
    keys.emplace_back(duckdb::Value::UINTEGER(sets.size()));
  }
  return sets;
}

// An empty set has its one row even if the input has none.
std::vector<std::vector<duckdb::Value>> groups_of_empty_sets(const std::vector<SetKeys>& sets) {
  std::vector<std::vector<duckdb::Value>> groups;
  for (const SetKeys& keys : sets) {
    if (std::ranges::any_of(keys, [](const auto& key) { return !key; })) {
      continue;
    }
    std::ranges::transform(keys, std::back_inserter(groups.emplace_back()), [](const auto& key) { return *key; });
  }
  return groups;
}

GroupShape::Growth growth_of(const BoundAggregateExpression& call) {
  const std::string& name = call.function.name;
  if (call.order_bys || name.starts_with("quantile") || name == "median" || name == "mad") {
    return GroupShape::Growth::kEveryValue;
  }
  return call.function.HasStateDestructorCallback() ? GroupShape::Growth::kOneValue : GroupShape::Growth::kNone;
}

}  // namespace

duckdb::PhysicalOperator& plan_grouping(duckdb::LogicalAggregate& aggregate, const GroupingContext& context,
                                        duckdb::PhysicalPlanGenerator& generator) {
  if (!suits_own_table(aggregate)) {
    if (!aggregate.groups.empty()) {
      count_memory_of_extremes(aggregate, context.client);
    }
    return generator.CreatePlan(static_cast<Operator&>(aggregate));
  }
  const bool states_are_plain = has_plain_states(aggregate);
  const std::vector<SetKeys> sets = has_several_sets(aggregate) ? keys_of_sets(aggregate) : std::vector<SetKeys>();
  const std::optional<WordRange> key_bounds = dense_key_bounds(aggregate);
  const std::size_t key_count = aggregate.groups.size();
  Types key_types = types_of(aggregate.groups);

  duckdb::LogicalProjection inputs(0, copy_all(aggregate.groups));
  std::vector<GroupShape::Call> calls;
  for (ExpressionPtr& expression : aggregate.expressions) {
    auto& call = expression->Cast<BoundAggregateExpression>();
    const GroupShape::Growth growth = use_row_chains(call) ? GroupShape::Growth::kNone : growth_of(call);
    duckdb::FunctionBinder::BindSortedAggregate(context.client, call, aggregate.groups, aggregate.grouping_sets);
    for (const ExpressionPtr& argument : call.children) {
      inputs.expressions.push_back(argument->Copy());
    }
    if (call.filter) {
      inputs.expressions.push_back(call.filter->Copy());
    }
    calls.push_back({.aggregate = duckdb::unique_ptr_cast<Expression, BoundAggregateExpression>(std::move(expression)),
                     .growth = growth});
  }
  inputs.types = types_of(inputs.expressions);
  inputs.children = std::move(aggregate.children);
  duckdb::PhysicalOperator* rows = &generator.CreatePlan(static_cast<Operator&>(inputs));

  if (!sets.empty()) {
    for (std::size_t k = key_count; k < sets[0].size(); ++k) {
      key_types.push_back(sets[0][k]->type());
    }
    Types expanded = key_types;
    expanded.insert(expanded.end(), inputs.types.begin() + static_cast<std::ptrdiff_t>(key_count), inputs.types.end());
    rows = &generator.Make<ExpandOperator>(std::move(expanded), sets, key_count, *rows);
  }
  Types grouped = key_types;
  for (const auto& call : calls) {
    grouped.push_back(call.aggregate->return_type);
  }
  GroupShape shape(key_types, std::move(calls), states_are_plain);
  shape.dense_key_bounds = key_bounds;
  rows = &generator.Make<GroupOperator>(grouped, std::move(shape), groups_of_empty_sets(sets), context.memory,
                                        context.cancellation, *rows);
  if (sets.empty()) {
    return *rows;
  }

  // DuckDB's order of columns is the keys, the aggregates, and the GROUPING() calls.
  Expressions outputs = column_refs(grouped, key_count);
  for (Column c = key_types.size(); c < grouped.size(); ++c) {
    outputs.push_back(column_ref(grouped, c));
  }
  for (Column c = key_count; c + 1 < key_types.size(); ++c) {
    outputs.push_back(column_ref(grouped, c));
  }
  auto& projection =
      generator.Make<duckdb::PhysicalProjection>(types_of(outputs), copy_all(outputs), rows->estimated_cardinality);
  projection.children.push_back(*rows);
  return projection;
}

}  // namespace merganser
