#include "stage/two_phase.h"

#include <numeric>

#include "duck/quantiles.h"
#include "duck/state_aggregates.h"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/storage/statistics/numeric_stats.hpp"

namespace merganser {
namespace {

using duckdb::BoundAggregateExpression;
using duckdb::LogicalAggregate;
using duckdb::NumericStats;

constexpr std::size_t kMostGroupingColumns = 63;  // GROUPING() gives them a bit each

// Their states hold no pointer, as long as their results have a fixed size.
constexpr auto kPlainStates = std::to_array<std::string_view>({"count",
                                                               "count_star",
                                                               "count_if",
                                                               "countif",
                                                               "sum",
                                                               "sum_no_overflow",
                                                               "avg",
                                                               "mean",
                                                               "min",
                                                               "max",
                                                               "bool_and",
                                                               "bool_or",
                                                               "bit_and",
                                                               "bit_or",
                                                               "bit_xor",
                                                               "product",
                                                               "fsum",
                                                               "favg",
                                                               "kahan_sum",
                                                               "sumkahan",
                                                               "stddev",
                                                               "stddev_pop",
                                                               "stddev_samp",
                                                               "var_pop",
                                                               "var_samp",
                                                               "variance",
                                                               "sem",
                                                               "covar_pop",
                                                               "covar_samp",
                                                               "corr",
                                                               "regr_avgx",
                                                               "regr_avgy",
                                                               "regr_count",
                                                               "regr_intercept",
                                                               "regr_r2",
                                                               "regr_slope",
                                                               "regr_sxx",
                                                               "regr_sxy",
                                                               "regr_syy",
                                                               "skewness",
                                                               "kurtosis",
                                                               "kurtosis_pop",
                                                               "approx_count_distinct",
                                                               "first",
                                                               "any_value",
                                                               "arbitrary"});

OperatorPtr under_step(duckdb::unique_ptr<LogicalAggregate> aggregate, AggregateStep phase, Types types,
                       const LogicalAggregate& statistics) {
  const char* label = phase.phase == AggregatePhase::kPartial ? "Partial" : "Final";
  const bool is_whole = phase.phase == AggregatePhase::kWhole;
  Expressions bounds;
  // DuckDB's perfect hash aggregate needs these, and they do not serialise.
  for (std::size_t g = 0; g < aggregate->groups.size() && g < statistics.group_stats.size(); ++g) {
    const auto& stats = statistics.group_stats[g];
    const bool known =
        stats && stats->GetStatsType() == duckdb::StatisticsType::NUMERIC_STATS && NumericStats::HasMinMax(*stats);
    bounds.push_back(constant(known ? NumericStats::Min(*stats) : duckdb::Value()));
    bounds.push_back(constant(known ? NumericStats::Max(*stats) : duckdb::Value()));
  }
  OperatorPtr step = make_step(std::move(phase), std::move(types), is_whole ? "" : label, std::move(aggregate));
  step->expressions = std::move(bounds);
  return step;
}

void restore_statistics(const Expressions& bounds, LogicalAggregate& aggregate) {
  aggregate.group_stats.resize(aggregate.groups.size());
  for (std::size_t g = 0; g < bounds.size() / 2; ++g) {
    const duckdb::Value& min = bounds[2 * g]->Cast<duckdb::BoundConstantExpression>().value;
    if (min.IsNull() || min.type() != aggregate.groups[g]->return_type) {
      continue;
    }
    aggregate.group_stats[g] =
        statistics_within(min, bounds[(2 * g) + 1]->Cast<duckdb::BoundConstantExpression>().value);
  }
}

struct Phase {
  duckdb::unique_ptr<LogicalAggregate> aggregate;
  Types types;
};

// Makes the final phase's calls read what the partial phase's emit, and puts each under its step.
void link_phases(const LogicalAggregate& whole, Phase partial, Phase final, TwoPhases& phases) {
  const auto groups = static_cast<Column>(whole.groups.size());
  std::vector<std::uint32_t> by_state;
  for (std::uint32_t i = 0; i < whole.expressions.size(); ++i) {
    auto& call = final.aggregate->expressions[i]->Cast<BoundAggregateExpression>();
    call.SetAlias(call.GetName());
    call.filter.reset();
    call.aggr_type = duckdb::AggregateType::NON_DISTINCT;
    if (applies_twice(call)) {
      call.children[0] = column_ref(partial.types, groups + i);
    } else {
      by_state.push_back(i);
      partial.types[groups + i] = LogicalType::BLOB;
    }
  }
  phases.partial = under_step(std::move(partial.aggregate), {.phase = AggregatePhase::kPartial, .by_state = by_state},
                              std::move(partial.types), whole);
  phases.final = under_step(std::move(final.aggregate),
                            {.phase = AggregatePhase::kFinal, .by_state = by_state, .first_state = groups},
                            std::move(final.types), whole);
}

}  // namespace

bool has_plain_state(const BoundAggregateExpression& call) {
  return emits_state(call) ||
         (std::ranges::count(kPlainStates, call.function.name) != 0 && !call.function.HasStateDestructorCallback() &&
          duckdb::TypeIsConstantSize(call.return_type.InternalType()) && !call.order_bys);
}

bool has_several_sets(const duckdb::LogicalAggregate& aggregate) {
  return !aggregate.grouping_functions.empty() || aggregate.grouping_sets.size() > 1 ||
         (aggregate.grouping_sets.size() == 1 && aggregate.grouping_sets[0].size() != aggregate.groups.size());
}

duckdb::Value grouping_value(const duckdb::GroupingSet& set, std::span<const idx_t> groups) {
  std::uint64_t left_out = 0;
  for (const idx_t group : groups) {
    left_out = (2 * left_out) + (set.contains(group) ? 0 : 1);
  }
  return duckdb::Value::BIGINT(static_cast<std::int64_t>(left_out));
}

duckdb::unique_ptr<duckdb::BaseStatistics> statistics_within(const duckdb::Value& min, const duckdb::Value& max) {
  auto statistics = NumericStats::CreateUnknown(min.type()).ToUnique();
  NumericStats::SetMin(*statistics, min);
  NumericStats::SetMax(*statistics, max);
  return statistics;
}

bool has_plain_states(const LogicalAggregate& aggregate) {
  return std::ranges::all_of(aggregate.expressions, [](const ExpressionPtr& call) {
    return has_plain_state(call->Cast<BoundAggregateExpression>());
  });
}

bool applies_twice(const BoundAggregateExpression& call) {
  return (call.function.name == "min" || call.function.name == "max") && call.children.size() == 1 &&
         call.children[0]->return_type == call.return_type && !call.order_bys;
}

bool has_two_phases(const LogicalAggregate& aggregate) {
  const std::set<duckdb::GroupingSet> sets(aggregate.grouping_sets.begin(), aggregate.grouping_sets.end());
  if (sets.size() != aggregate.grouping_sets.size()) {
    return false;
  }
  if (sets.size() > 1 && aggregate.groups.size() > kMostGroupingColumns) {
    return false;
  }
  // A digest takes kilobytes, so where there are groups it is better to move the rows. DuckDB uses its grouped operator
  // for a call that cannot update one state alone.
  const bool has_one_state = aggregate.groups.empty() && !has_several_sets(aggregate) &&
                             std::ranges::all_of(aggregate.expressions, [](const ExpressionPtr& call) {
                               return call->Cast<BoundAggregateExpression>().function.simple_update != nullptr;
                             });
  return std::ranges::all_of(aggregate.expressions, [&](const ExpressionPtr& expression) {
    const auto& call = expression->Cast<BoundAggregateExpression>();
    return has_plain_state(call) || applies_twice(call) || (has_one_state && keeps_digest(call));
  });
}

TwoPhases split_phases(const LogicalAggregate& aggregate) {
  const std::size_t groups = aggregate.groups.size();
  const std::size_t calls = aggregate.expressions.size();
  auto partial = duckdb::make_uniq<LogicalAggregate>(0, 0, copy_all(aggregate.expressions));
  partial->groups = copy_all(aggregate.groups);
  partial->grouping_sets = aggregate.grouping_sets;
  partial->grouping_functions = aggregate.grouping_functions;
  Types partial_types = aggregate.types;
  if (aggregate.grouping_sets.size() > 1) {
    // Which set a row is of becomes one more key.
    auto& all_groups = partial->grouping_functions.emplace_back(groups);
    std::iota(all_groups.begin(), all_groups.end(), 0);
    partial_types.emplace_back(LogicalType::BIGINT);
  }
  partial->groupings_index = 0;

  TwoPhases phases;
  auto final = duckdb::make_uniq<LogicalAggregate>(0, 0, copy_all(aggregate.expressions));
  Types final_types;
  for (Column column = 0; column < partial_types.size(); ++column) {
    if (column >= groups && column < groups + calls) {
      continue;
    }
    phases.keys.push_back(column);
    final->groups.push_back(column_ref(partial_types, column));
    if (column < groups) {
      final->groups.back()->SetAlias(aggregate.groups[column]->GetName());
    }
    final_types.push_back(partial_types[column]);
  }
  for (const ExpressionPtr& call : aggregate.expressions) {
    final_types.push_back(call->return_type);
  }
  for (Column column = 0; column < aggregate.types.size(); ++column) {
    const bool is_call = column >= groups && column < groups + calls;
    const Column key = column < groups ? column : column - calls;
    phases.outputs.push_back(column_ref(final_types, is_call ? phases.keys.size() + column - groups : key));
  }
  link_phases(aggregate, {std::move(partial), std::move(partial_types)}, {std::move(final), std::move(final_types)},
              phases);
  return phases;
}

TwoPhases split_before_sets(const LogicalAggregate& aggregate) {
  auto partial = duckdb::make_uniq<LogicalAggregate>(0, 0, copy_all(aggregate.expressions));
  partial->groups = copy_all(aggregate.groups);
  partial->groupings_index = 0;
  Types partial_types = aggregate.types;
  partial_types.resize(aggregate.groups.size() + aggregate.expressions.size());
  auto final = duckdb::make_uniq<LogicalAggregate>(0, 0, copy_all(aggregate.expressions));
  final->groups = column_refs(partial_types, aggregate.groups.size());
  final->grouping_sets = aggregate.grouping_sets;
  final->grouping_functions = aggregate.grouping_functions;
  final->groupings_index = 0;
  TwoPhases phases;
  link_phases(aggregate, {std::move(partial), std::move(partial_types)}, {std::move(final), aggregate.types}, phases);
  return phases;
}

OperatorPtr whole_phase(OperatorPtr aggregate) {
  const auto& statistics = aggregate->Cast<LogicalAggregate>();
  return under_step(duckdb::unique_ptr_cast<Operator, LogicalAggregate>(std::move(aggregate)), {}, statistics.types,
                    statistics);
}

void add_aggregate(Fragment& fragment, OperatorPtr phase, const ColumnSources& sources) {
  OperatorPtr aggregate = std::move(phase->children[0]);
  const bool has_one_set = aggregate->Cast<LogicalAggregate>().grouping_sets.size() <= 1;
  const bool is_grouped = !aggregate->Cast<LogicalAggregate>().groups.empty();
  aggregate->types = phase->types;
  fragment.add(std::move(aggregate), sources);
  fragment.add(std::move(phase));
  fragment.count = has_one_set && is_grouped ? fragment.count.or_fewer() : RowBounds{};
}

void apply_phase(LogicalStep& step, const AggregateStep& phase) {
  auto& aggregate = step.children[0]->Cast<LogicalAggregate>();
  restore_statistics(step.expressions, aggregate);
  for (const std::uint32_t i : phase.by_state) {
    auto& call = aggregate.expressions[i]->Cast<BoundAggregateExpression>();
    if (phase.phase == AggregatePhase::kPartial) {
      (keeps_digest(call) ? emit_digest : emit_state)(call);
    } else {
      (keeps_digest(call) ? take_digests : take_states)(call, phase.first_state + i);
    }
  }
  aggregate.types = step.step_types;
}

}  // namespace merganser
