#include "plan/grouping_choice.h"

#include "duckdb/storage/statistics/numeric_stats.hpp"
#include "plan/two_phase.h"

namespace merganser {
namespace {

using duckdb::BoundAggregateExpression;

// DuckDB indexes an array by keys with this few combinations, which no hash table beats.
constexpr double kPerfectHashGroups = 2048;

bool has_few_integer_groups(const duckdb::LogicalAggregate& aggregate) {
  double combinations = 1;
  for (const auto& stats : aggregate.group_stats) {
    if (!stats || !stats->GetType().IsIntegral() || !has_ordered_word(stats->GetType())) return false;
    combinations *=
        duckdb::NumericStats::Max(*stats).GetValue<double>() - duckdb::NumericStats::Min(*stats).GetValue<double>() + 2;
  }
  return combinations <= kPerfectHashGroups;
}

bool suits_own_table(const duckdb::LogicalAggregate& aggregate) {
  const bool has_one_set =
      aggregate.grouping_functions.empty() && aggregate.grouping_sets.size() <= 1 &&
      (aggregate.grouping_sets.empty() || aggregate.grouping_sets[0].size() == aggregate.groups.size());
  const auto suits_key = [](const ExpressionPtr& key) { return GroupShape::accepts_key(key->return_type); };
  const auto suits_call = [](const ExpressionPtr& expression) {
    const auto& call = expression->Cast<BoundAggregateExpression>();
    return has_plain_state(call) && !call.IsDistinct() && !call.filter;
  };
  return has_one_set && !aggregate.groups.empty() && std::ranges::all_of(aggregate.groups, suits_key) &&
         std::ranges::all_of(aggregate.expressions, suits_call) && !has_few_integer_groups(aggregate);
}

}  // namespace

std::optional<OwnGrouping> take_own_grouping(duckdb::LogicalAggregate& aggregate) {
  if (!suits_own_table(aggregate)) return std::nullopt;
  Expressions inputs = std::move(aggregate.groups);
  Types key_types;
  for (const ExpressionPtr& key : inputs) key_types.push_back(key->return_type);
  std::vector<duckdb::unique_ptr<BoundAggregateExpression>> calls;
  for (ExpressionPtr& expression : aggregate.expressions) {
    calls.push_back(duckdb::unique_ptr_cast<Expression, BoundAggregateExpression>(std::move(expression)));
    for (const ExpressionPtr& argument : calls.back()->children) inputs.push_back(argument->Copy());
  }
  return OwnGrouping{.inputs = std::move(inputs), .shape = GroupShape(std::move(key_types), std::move(calls))};
}

}  // namespace merganser
