#include "planner/region/early_grouping.h"

#include <ranges>

#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "planner/region/safe_expressions.h"
#include "stage/two_phase.h"

namespace merganser {
namespace {

using duckdb::BoundAggregateExpression;
using duckdb::LogicalAggregate;

}  // namespace

Expressions over_region(const Expressions& originals, const Operator& top, const Region& region) {
  Expressions expressions = copy_all(originals);
  for (ExpressionPtr& expression : expressions) {
    for (const Operator* op = top.children[0].get(); op != nullptr; op = op->children[0].get()) {
      duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundReferenceExpression>(
          expression, [&](const duckdb::BoundReferenceExpression& column, ExpressionPtr& place) {
            place = op->expressions[column.index]->Copy();
          });
    }
    renumber_columns(expression, [&](Column column) { return region.outputs[column]; });
  }
  return expressions;
}

std::optional<EarlyGrouping> EarlyGrouping::of(duckdb::ClientContext& client, Region& region, const Operator& top) {
  EarlyGrouping grouping(client, region);
  if (const auto* aggregate = dynamic_cast<const LogicalAggregate*>(&top)) {
    grouping.groups_ = over_region(aggregate->groups, top, region);
    grouping.calls_ = over_region(aggregate->expressions, top, region);
  } else {
    grouping.groups_ = over_region(column_refs(top.types, top.types.size()), top, region);
  }
  if (std::ranges::any_of(grouping.groups_, &Expression::IsVolatile)) {
    return std::nullopt;
  }
  for (const ExpressionPtr& group : grouping.groups_) {
    add_columns_of(*group, grouping.kept_);
  }
  for (const ExpressionPtr& call : grouping.calls_) {
    const std::vector<Measure>& measures =
        grouping.measures_.emplace_back(measures_of(client, region, call->Cast<BoundAggregateExpression>()));
    if (measures.empty()) {
      return std::nullopt;
    }
    if (!measures[0].home) {
      add_columns_of(*call, grouping.kept_);
    }
  }
  return grouping;
}

bool EarlyGrouping::counts_rows() const {
  return std::ranges::any_of(std::views::join(measures_), &Measure::counts_rows);
}

void EarlyGrouping::describe(adapt::JoinGraph& graph) const {
  Types key_types = types_of(groups_);
  for (const Measure& measure : std::views::join(measures_)) {
    if (measure.kind != Measure::Kind::kDistinct) {
      continue;
    }
    std::ranges::copy(types_of(measure.call->Cast<BoundAggregateExpression>().children), std::back_inserter(key_types));
  }
  graph.grouping = {.counts_rows = counts_rows(), .key_bytes = assumed_row_bytes(key_types)};

  for (adapt::GraphInput& input : graph.inputs) {
    input.is_read_above = false;
  }
  for (const Column column : needed_columns()) {
    graph.inputs[region_->columns[column].input].is_read_above = true;
  }
  for (std::size_t k = 0; k < graph.keys.size(); ++k) {
    for (std::size_t m = 0; m < graph.keys[k].members.size(); ++m) {
      graph.keys[k].members[m].is_kept = kept_.contains(region_->keys[k].members[m]);
    }
  }
  std::set<Column> grouped_by = kept_;
  for (const RegionKey& key : region_->keys) {
    grouped_by.insert(key.members.begin(), key.members.end());
  }
  for (const Column column : grouped_by) {
    graph.inputs[region_->columns[column].input].may_be_grouped &= groups_exactly(region_->columns[column].type);
  }
}

std::set<Column> EarlyGrouping::needed_columns() const {
  std::set<Column> needed = kept_;
  needed.insert(counts_.begin(), counts_.end());
  for (const Measure& measure : std::views::join(measures_)) {
    if (measure.partial) {
      needed.insert(*measure.partial);
    } else {
      add_columns_of(*measure.call, needed);
    }
  }
  return needed;
}

std::vector<Column> EarlyGrouping::counts_in(const JoinedRows& rows) const {
  std::vector<Column> counts;
  std::ranges::copy_if(counts_, std::back_inserter(counts), [&](Column count) { return rows.has(count); });
  return counts;
}

void EarlyGrouping::group(JoinedRows& rows, std::set<Column> keys, double estimated_groups) {
  keys.insert(kept_.begin(), kept_.end());
  auto aggregate = duckdb::make_uniq<LogicalAggregate>(0, 0, Expressions());
  std::vector<Column> columns;
  for (const Column column : rows.columns) {
    if (!keys.contains(column)) {
      continue;
    }
    aggregate->groups.push_back(rows.bound(region_->reference(column)));
    columns.push_back(column);
    const RegionColumn& key = region_->columns[column];
    aggregate->group_stats.push_back(key.bounds ? statistics_within(duckdb::Value::Numeric(key.type, key.bounds->min),
                                                                    duckdb::Value::Numeric(key.type, key.bounds->max))
                                                : nullptr);
  }
  Types types = types_of(aggregate->groups);
  Expressions outputs = column_refs(types, types.size());

  const std::vector<Column> counts = counts_in(rows);
  const auto compute = [&](const Measure& measure) {
    aggregate->expressions.push_back(rows.bound(measure.next_call(*client_, *region_, counts)));
    types.push_back(aggregate->expressions.back()->return_type);
    const LogicalType& type = measure.call->return_type;
    outputs.push_back(duckdb::BoundCastExpression::AddCastToType(*client_, column_ref(types, types.size() - 1), type));
    columns.push_back(region_->add_column(type, measure.home.value_or(0)));
    region_->columns.back().name = measure.call->GetName();
    return columns.back();
  };
  const std::optional<Column> count = counts_rows() ? std::optional(compute(count_of_rows(*client_))) : std::nullopt;
  for (Measure& measure : std::views::join(measures_)) {
    if (!measure.home || !rows.inputs[*measure.home]) {
      continue;
    }
    measure.partial = compute(measure);
    measure.counted = count;
  }
  std::erase_if(counts_, [&](Column earlier) { return rows.has(earlier); });
  if (count) {
    counts_.push_back(*count);
  }

  rows.plan = on_top(std::move(aggregate), std::move(types), std::move(rows.plan));
  set_estimate(*rows.plan, estimated_groups);
  rows.plan = projection_of(std::move(rows.plan), std::move(outputs));
  rows.columns = std::move(columns);
}

OperatorPtr EarlyGrouping::finish(OperatorPtr aggregate, JoinedRows rows) {
  auto& last = aggregate->Cast<LogicalAggregate>();
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    last.groups[g] = rows.bound(std::move(groups_[g]));
  }
  last.types = types_of(last.groups);
  last.expressions.clear();
  Expressions outputs = column_refs(last.types, last.types.size());
  const auto add_column = [&](const LogicalType& type) {
    last.types.push_back(type);
    return column_ref(last.types, last.types.size() - 1);
  };
  for (std::size_t c = 0; c < calls_.size(); ++c) {
    Expressions results;
    for (const Measure& measure : measures_[c]) {
      last.expressions.push_back(rows.bound(measure.next_call(*client_, *region_, counts_)));
      results.push_back(add_column(last.expressions.back()->return_type));
    }
    outputs.push_back(value_from_measures(*client_, calls_[c]->Cast<BoundAggregateExpression>(), std::move(results)));
  }
  for (std::size_t f = 0; f < last.grouping_functions.size(); ++f) {
    outputs.push_back(add_column(LogicalType::BIGINT));
  }
  last.children[0] = std::move(rows.plan);
  return projection_of(std::move(aggregate), std::move(outputs));
}

}  // namespace merganser
