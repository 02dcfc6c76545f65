#include "planner/regrouping.h"

#include "duck/aggregate_binding.h"
#include "duck/average_function.h"
#include "planner/region/region.h"
#include "planner/region/region_operators.h"
#include "planner/region/safe_expressions.h"
#include "stage/two_phase.h"

namespace merganser {
namespace {

using duckdb::BoundAggregateExpression;
using duckdb::LogicalAggregate;

// With fewer sets, the further stages cost as much as they save.
constexpr std::size_t kFewestSetsToRollUp = 4;

bool counts(const BoundAggregateExpression& call) {
  return call.function.name == "count" || call.function.name == "count_star";
}

bool is_exact_key(const ExpressionPtr& key) { return groups_exactly(key->return_type) && !key->IsVolatile(); }

// The partial values from which some calls can be put together again. Rows have them as their last columns.
class Partials {
 public:
  explicit Partials(duckdb::ClientContext& client) : client_(client) {}

  // Returns false if the call cannot be put together from its groups.
  bool add(const BoundAggregateExpression& call) {
    const std::string& name = call.function.name;
    if (call.IsDistinct() || call.order_bys || call.IsVolatile()) {
      return false;
    }
    first_partial_[&call] = calls_.size();
    const bool sums = (name == "sum" || name == "sum_no_overflow") && call.return_type.IsNumeric();
    if (sums || counts(call) || applies_twice(call)) {
      calls_.push_back(call.Copy());
      return true;
    }
    if (name != "avg" || !can_average(call.children[0]->return_type)) {
      return false;
    }
    for (const char* part : {"sum", "count"}) {
      calls_.push_back(
          bind_aggregate(client_, part, copy_all(call.children), call.filter ? call.filter->Copy() : nullptr));
    }
    return true;
  }

  [[nodiscard]] Expressions of_rows() const { return copy_all(calls_); }

  [[nodiscard]] Expressions of_groups(const Types& types) const {
    Expressions again;
    for (std::size_t p = 0; p < calls_.size(); ++p) {
      const auto& call = calls_[p]->Cast<BoundAggregateExpression>();
      again.push_back(bind_aggregate(client_, applies_twice(call) ? call.function.name : "sum",
                                     expression_list(column_ref(types, types.size() - calls_.size() + p))));
    }
    return again;
  }

  [[nodiscard]] ExpressionPtr result_of(const BoundAggregateExpression& call, const Types& types) const {
    const std::size_t first = first_partial_.at(&call);
    return call.function.name == "avg"
               ? average_of(client_, call.children[0]->return_type, value_of(first, types), value_of(first + 1, types))
               : value_of(first, types);
  }

 private:
  static bool can_average(const LogicalType& type) {
    return type == LogicalType::DOUBLE ||
           (type.IsNumeric() && type != LogicalType::FLOAT && duckdb::GetTypeIdSize(type.InternalType()) <= 8);
  }

  // A sum of counts is wider than a count, and is NULL where there were no groups.
  [[nodiscard]] ExpressionPtr value_of(std::size_t partial, const Types& types) const {
    const auto& call = calls_[partial]->Cast<BoundAggregateExpression>();
    const ExpressionPtr column = column_ref(types, types.size() - calls_.size() + partial);
    ExpressionPtr value = duckdb::BoundCastExpression::AddCastToType(client_, column->Copy(), call.return_type);
    return counts(call) ? case_when(is_null(column->Copy()), constant(duckdb::Value::BIGINT(0)), std::move(value))
                        : std::move(value);
  }

  duckdb::ClientContext& client_;
  Expressions calls_;
  std::map<const BoundAggregateExpression*, std::size_t> first_partial_;
};

// `originals` says which of the model's groups the first keys are, whose statistics then still hold.
Fragment group_rows(Planner& planner, Fragment rows, Expressions keys, Expressions calls, const LogicalAggregate& model,
                    const duckdb::GroupingSet& originals) {
  Types types = types_of(keys);
  std::ranges::copy(types_of(calls), std::back_inserter(types));
  auto aggregate = duckdb::make_uniq<LogicalAggregate>(0, 0, std::move(calls));
  aggregate->groups = std::move(keys);
  for (const idx_t group : originals) {
    const bool is_known = group < model.group_stats.size() && model.group_stats[group];
    aggregate->group_stats.push_back(is_known ? model.group_stats[group]->ToUnique() : nullptr);
  }
  const double estimate = rows.estimated_rows;
  return planner.plan(
      on_top(std::move(aggregate), std::move(types), duckdb::make_uniq<PlannedInput>(std::move(rows), estimate)));
}

// Returns the sets from the finest to the coarsest, or none unless each lies within the one before.
std::vector<duckdb::GroupingSet> nested_sets(const LogicalAggregate& aggregate) {
  std::vector<duckdb::GroupingSet> sets(aggregate.grouping_sets.begin(), aggregate.grouping_sets.end());
  std::ranges::sort(sets, std::greater(), [](const duckdb::GroupingSet& set) { return set.size(); });
  const auto breaks_chain = [](const duckdb::GroupingSet& finer, const duckdb::GroupingSet& coarser) {
    return finer.size() == coarser.size() || !std::ranges::includes(finer, coarser);
  };
  return std::ranges::adjacent_find(sets, breaks_chain) == sets.end() ? sets : std::vector<duckdb::GroupingSet>();
}

ExpressionPtr key_within(const duckdb::GroupingSet& set, idx_t group, const Types& types) {
  return column_ref(types, std::distance(set.begin(), set.find(group)));
}

Expressions columns_of_set(const LogicalAggregate& aggregate, const duckdb::GroupingSet& set, const Partials& partials,
                           const Types& types) {
  Expressions columns;
  for (idx_t group = 0; group < aggregate.groups.size(); ++group) {
    columns.push_back(set.contains(group) ? key_within(set, group, types)
                                          : constant(duckdb::Value(aggregate.types[group])));
  }
  for (const ExpressionPtr& call : aggregate.expressions) {
    columns.push_back(partials.result_of(call->Cast<BoundAggregateExpression>(), types));
  }
  for (const auto& arguments : aggregate.grouping_functions) {
    columns.push_back(constant(grouping_value(set, arguments)));
  }
  return columns;
}

}  // namespace

std::optional<Fragment> roll_up_by_levels(Planner& planner, Fragment& rows, const LogicalAggregate& aggregate) {
  const std::vector<duckdb::GroupingSet> sets = nested_sets(aggregate);
  Partials partials(planner.client());
  const auto add = [&](const ExpressionPtr& call) { return partials.add(call->Cast<BoundAggregateExpression>()); };
  if (sets.size() < kFewestSetsToRollUp || aggregate.expressions.empty() ||
      !std::ranges::all_of(aggregate.groups, is_exact_key) || !std::ranges::all_of(aggregate.expressions, add)) {
    return std::nullopt;
  }
  std::vector<Fragment> branches;
  for (std::size_t level = 0; level < sets.size(); ++level) {
    Expressions keys;
    for (const idx_t group : sets[level]) {
      keys.push_back(level == 0 ? aggregate.groups[group]->Copy() : key_within(sets[level - 1], group, rows.types()));
    }
    Expressions calls = level == 0 ? partials.of_rows() : partials.of_groups(rows.types());
    Fragment groups = group_rows(planner, std::move(rows), std::move(keys), std::move(calls), aggregate, sets[level]);
    const StageOutputPtr held = planner.stages().hold(std::move(groups), {}, "a level of a rollup");
    branches.push_back(read_in_place(held));
    branches.back().project(columns_of_set(aggregate, sets[level], partials, held->types));
    rows = read_in_place(held);
  }
  return union_of(std::move(branches));
}

std::optional<Fragment> group_distinct_values(Planner& planner, Fragment& rows, const LogicalAggregate& aggregate) {
  Partials partials(planner.client());
  const Expressions* arguments = nullptr;
  for (const ExpressionPtr& expression : aggregate.expressions) {
    const auto& call = expression->Cast<BoundAggregateExpression>();
    const bool is_plainly_distinct = call.IsDistinct() && !call.filter && !call.order_bys &&
                                     std::ranges::all_of(call.children, is_exact_key) &&
                                     (arguments == nullptr || Expression::ListEquals(*arguments, call.children));
    if (is_plainly_distinct) {
      arguments = &call.children;
    } else if (!partials.add(call)) {
      return std::nullopt;
    }
  }
  if (arguments == nullptr || arguments->empty() || has_several_sets(aggregate) ||
      !std::ranges::all_of(aggregate.groups, is_exact_key)) {
    return std::nullopt;
  }
  const std::size_t group_count = aggregate.groups.size();
  const std::vector<Column> all_groups = mapped_columns({}, group_count);
  const duckdb::GroupingSet set(all_groups.begin(), all_groups.end());
  Expressions keys = copy_all(aggregate.groups);
  std::ranges::move(copy_all(*arguments), std::back_inserter(keys));
  rows = group_rows(planner, std::move(rows), std::move(keys), partials.of_rows(), aggregate, set);

  Expressions calls;
  for (const ExpressionPtr& expression : aggregate.expressions) {
    if (!expression->Cast<BoundAggregateExpression>().IsDistinct()) {
      continue;
    }
    auto& call = calls.emplace_back(expression->Copy())->Cast<BoundAggregateExpression>();
    call.aggr_type = duckdb::AggregateType::NON_DISTINCT;
    for (std::size_t a = 0; a < call.children.size(); ++a) {
      call.children[a] = column_ref(rows.types(), group_count + a);
    }
  }
  std::ranges::move(partials.of_groups(rows.types()), std::back_inserter(calls));
  keys = column_refs(rows.types(), group_count);
  Fragment groups = group_rows(planner, std::move(rows), std::move(keys), std::move(calls), aggregate, set);

  Expressions columns = column_refs(groups.types(), group_count);
  Column next_distinct = group_count;
  for (const ExpressionPtr& expression : aggregate.expressions) {
    const auto& call = expression->Cast<BoundAggregateExpression>();
    columns.push_back(call.IsDistinct() ? column_ref(groups.types(), next_distinct++)
                                        : partials.result_of(call, groups.types()));
  }
  groups.project(std::move(columns));
  return groups;
}

}  // namespace merganser
