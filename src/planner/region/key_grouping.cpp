#include "planner/region/key_grouping.h"

#include "planner/region/early_grouping.h"
#include "planner/region/region_operators.h"
#include "planner/region/safe_expressions.h"
#include "stage/two_phase.h"

namespace merganser {
namespace {

// The columns that equal `column` in every row of the region, and are never NULL there. It may be none.
std::set<Column> joined_equals_of(const Region& region, Column column) {
  std::set<Column> equals;
  for (const RegionKey& key : region.keys) {
    if (!key.attachment && !key.null_safe && std::ranges::count(key.members, column) != 0) {
      equals.insert(key.members.begin(), key.members.end());
    }
  }
  return equals;
}

double fetched_row_bytes(const StageOutput& held, const std::map<Column, Column>& fetched) {
  Types types;
  for (const auto& [group, column] : fetched) {
    types.push_back(held.types[column]);
  }
  const double measured = static_cast<double>(held.bytes) / static_cast<double>(std::max<std::uint64_t>(held.rows, 1));
  return measured * assumed_row_bytes(types) / assumed_row_bytes(held.types);
}

}  // namespace

std::optional<KeyGrouping> KeyGrouping::of(const Region& region, const RegionInputs& inputs, const Operator& top,
                                           const std::shared_ptr<const FirstRows>& first_rows) {
  const auto* aggregate = dynamic_cast<const duckdb::LogicalAggregate*>(&top);
  if (aggregate == nullptr || has_several_sets(*aggregate)) {
    return std::nullopt;
  }
  std::map<Column, Column> plain_groups;  // from a group to its column of the region
  const Expressions groups = over_region(aggregate->groups, top, region);
  for (Column group = 0; group < groups.size(); ++group) {
    if (const std::optional<Column> column = plain_column(*groups[group])) {
      plain_groups[group] = *column;
    }
  }
  std::set<Column> ordered_by;
  for (std::size_t i = 0; first_rows && i < first_rows->orders.size(); ++i) {
    add_columns_of(*first_rows->orders[i].expression, ordered_by);
  }

  std::optional<KeyGrouping> widest;
  for (const auto& [key_group, grouped] : plain_groups) {
    const std::set<Column> equals = joined_equals_of(region, grouped);
    for (const Column key : equals.empty() ? std::set{grouped} : equals) {
      const RegionColumn& column = region.columns[key];
      if (region.inputs[column.input].is_attachment() || !inputs.may_be_unique(key) || !groups_exactly(column.type) ||
          column.type != region.columns[grouped].type) {
        continue;
      }
      KeyGrouping found;
      found.input_ = column.input;
      found.held_ = inputs.hold_of(column.input);
      found.key_in_hold_ = region.position_of(key);
      found.key_group_ = key_group;
      found.key_may_be_null_ = equals.empty();
      found.key_name_ = column.name;
      found.first_rows_ = first_rows;
      for (const auto& [group, other] : plain_groups) {
        if (group != key_group && region.columns[other].input == column.input && !ordered_by.contains(group)) {
          found.fetched_[group] = region.position_of(other);
        }
      }
      found.fetched_bytes_ = fetched_row_bytes(*found.held_, found.fetched_);
      if (found.fetched_bytes_ > (widest ? widest->fetched_bytes_ : 0)) {
        widest = std::move(found);
      }
    }
  }
  return widest;
}

std::optional<double> KeyGrouping::first_rows() const {
  return first_rows_ ? std::optional(static_cast<double>(first_rows_->count)) : std::nullopt;
}

bool KeyGrouping::key_is_unique(Planner& planner, const std::string& input_name) const {
  auto values = duckdb::make_uniq<duckdb::LogicalAggregate>(0, 0, Expressions());
  values->groups.push_back(column_ref(held_->types, key_in_hold_));
  OperatorPtr rows = duckdb::make_uniq<PlannedInput>(read_in_place(held_), input_rows());
  Fragment distinct = planner.plan(on_top(std::move(values), {held_->types[key_in_hold_]}, std::move(rows)));
  return planner.stages().hold(std::move(distinct), {}, "distinct keys of " + input_name)->rows == held_->rows;
}

Column KeyGrouping::narrow_position(Column original) const {
  return original - std::distance(fetched_.begin(), fetched_.lower_bound(original));
}

void KeyGrouping::remove_fetched_groups(duckdb::LogicalAggregate& aggregate) const {
  aggregate.group_stats.resize(aggregate.groups.size());
  for (const auto& [group, column] : std::views::reverse(fetched_)) {
    aggregate.groups.erase_at(group);
    aggregate.group_stats.erase_at(group);
    aggregate.types.erase_at(group);
  }
  const std::vector<Column> left = mapped_columns({}, aggregate.groups.size());
  aggregate.grouping_sets = {duckdb::GroupingSet(left.begin(), left.end())};
}

OperatorPtr KeyGrouping::first_groups(OperatorPtr groups) const {
  duckdb::vector<duckdb::BoundOrderByNode> orders;
  for (const duckdb::BoundOrderByNode& order : first_rows_->orders) {
    orders.push_back(order.Copy());
    renumber_columns(orders.back().expression, [&](Column column) { return narrow_position(column); });
  }
  Types types = groups->types;
  OperatorPtr first = on_top(duckdb::make_uniq<duckdb::LogicalTopN>(std::move(orders), first_rows_->count, 0),
                             std::move(types), std::move(groups));
  first->SetEstimatedCardinality(first_rows_->count);
  return first;
}

OperatorPtr KeyGrouping::fetch(Planner& planner, OperatorPtr groups) const {
  using From = JoinOutput::From;
  // A few groups make the table, and their keys then filter the hold. Otherwise the hold makes the table.
  const bool builds_on_groups = first_rows_ != nullptr;
  if (builds_on_groups) {
    groups = first_groups(std::move(groups));
  }
  auto join = duckdb::make_uniq<OrderedJoin>();
  for (Column c = 0; c < groups->types.size() + fetched_.size(); ++c) {
    const bool is_fetched = fetched_.contains(c);
    const Column column = is_fetched ? fetched_.at(c) : narrow_position(c);
    join->parts.outputs.push_back(
        {.from = is_fetched == builds_on_groups ? From::kProbe : From::kBuild, .column = column});
    join->types.push_back(is_fetched ? held_->types[column] : groups->types[column]);
  }
  KeyExpressions key{.probe = column_ref(groups->types, narrow_position(key_group_)),
                     .build = column_ref(held_->types, key_in_hold_),
                     .null_safe = key_may_be_null_};
  join->SetEstimatedCardinality(groups->estimated_cardinality);
  join->children.push_back(std::move(groups));
  join->children.push_back(duckdb::make_uniq<PlannedInput>(read_in_place(held_), input_rows()));
  if (builds_on_groups) {
    std::swap(key.probe, key.build);
    std::swap(join->children[0], join->children[1]);
  }
  join->id = ++planner.context().joins;
  join->parts.keys.push_back(std::move(key));
  join->parts.condition = "each group's " + key_name_ + ", to fetch its other columns";
  join->builds_on_held_input = !builds_on_groups;
  join->key_histories.emplace_back();
  planner.listener().join_found(join->id, join->parts);
  return join;
}

}  // namespace merganser
