#include "planner/region/plan_region.h"

#include "adapt/aggregate_early.h"
#include "adapt/cost_model.h"
#include "adapt/group_by_key.h"
#include "adapt/order_search.h"
#include "adapt/reorder_joins.h"
#include "duckdb/planner/operator/list.hpp"
#include "planner/region/join_tree.h"
#include "planner/region/key_grouping.h"
#include "planner/region/lifting.h"
#include "planner/region/region_inputs.h"
#include "planner/region/region_operators.h"
#include "planner/region/safe_expressions.h"
#include "planner/splitter.h"
#include "planner/table_names.h"
#include "stage/description.h"

namespace merganser {
namespace {

using Type = duckdb::LogicalOperatorType;

// More columns than this seldom have few combinations, so they are not worth sketching.
constexpr std::size_t kMostSketchedKeptColumns = 3;

bool is_grouping(const Operator& op) {
  return op.type == Type::LOGICAL_AGGREGATE_AND_GROUP_BY ||
         (op.type == Type::LOGICAL_DISTINCT &&
          op.Cast<duckdb::LogicalDistinct>().distinct_type == duckdb::DistinctType::DISTINCT);
}

// Such as "orders", "orders_2" for a second use of that table, and "orders+items" for a subquery.
std::vector<std::string> input_names(const Region& region, const TableNameLookup& table_of) {
  std::vector<std::string> names;
  std::map<std::string, int> uses;
  for (const RegionInput& input : region.inputs) {
    const std::string name = tables_read_by(*input.plan, table_of);
    names.push_back(++uses[name] == 1 ? name : std::format("{}_{}", name, uses[name]));
  }
  return names;
}

class RegionPlanner {
 public:
  // `hole` is where the region is: `top` itself, or a place below it if `top` is a grouping.
  RegionPlanner(Planner& planner, OperatorPtr& top, OperatorPtr& hole,
                std::shared_ptr<const FirstRows> first_rows = nullptr)
      : planner_(planner),
        first_rows_(std::move(first_rows)),
        top_(top),
        hole_(hole),
        region_(lift_region(std::move(hole), [&](const Operator& join) { return planner.id_of(join); })),
        names_(input_names(region_, planner.context().table_of)),
        id_(planner.context().regions++) {}

  // `demand` is on the region's own columns.
  void run(Demand& demand) {
    for (Column c = 0; c < region_.outputs.size(); ++c) {
      if (demand.wants(c)) {
        tree_.wanted.insert(region_.outputs[c]);
      }
    }
    region_.narrow_inputs(tree_.wanted);
    evidence_.graph = region_.graph();
    if (const std::uint64_t seed = planner_.settings().debug_join_order; seed != 0) {
      region_.planned = adapt::random_order(evidence_.graph, seed);
    }
    for (InputId id = 0; id < names_.size(); ++id) {
      decision_.inputs.push_back(
          {.name = names_[id], .estimated_rows = region_.inputs[id].plan->estimated_cardinality});
    }
    decision_.planned_order = decision_.actual_order = adapt::order_text(region_.planned, names_);
    planner_.listener().region_planned(id_, decision_);
    planner_.settings().measures_joins() ? measure_and_rebuild(demand) : rebuild_as_drawn();
    planner_.listener().region_planned(id_, decision_);
  }

 private:
  void rebuild_as_drawn() {
    decision_.reason = "debug_join_order drew this order, and no rule may change it";
    for (InputId id = 0; id < names_.size(); ++id) {
      region_.inputs[id].plan = counted(std::move(region_.inputs[id].plan), decision_.inputs[id].rows);
    }
    rebuild(region_.planned);
  }

  void measure_and_rebuild(Demand& demand) {
    if (&top_ != &hole_) {
      grouping_ = EarlyGrouping::of(planner_.client(), region_, *top_);
    }
    if (&top_ != &hole_ && !grouping_) {
      decision_.aggregation_reason = "an aggregate must see every joined row";
    }
    inputs_.emplace(planner_, region_, decision_, kept_columns_to_sketch());
    std::erase_if(demand.filters, [&](PushedFilter filter) {
      filter.column = region_.outputs[filter.column];
      const bool can_enter =
          !region_.inputs[region_.columns[filter.column].input].is_attachment() && tree_.wanted.contains(filter.column);
      if (can_enter) {
        inputs_->add_filter(filter);
      }
      return can_enter;
    });
    if (!inputs_->measure(/*is_grouped=*/grouping_.has_value())) {
      return skip_joins();
    }

    JoinOrder order = region_.planned;
    std::optional<KeyGrouping> by_key;
    if (inputs_->lost_a_summary()) {
      decision_.reason = "a summary was lost, so the planned order stands";
    } else {
      order = decide(*inputs_);
      by_key = choose_key_grouping(order.nodes.back().rows);
    }
    if (by_key) {
      remove_fetched_groups(*by_key);
      order = decide(*inputs_);
      decision_.rules.emplace_back(adapt::kGroupByKey);
    }
    decision_.actual_order = adapt::order_text(order, names_);
    for (const RegionKey& key : region_.keys) {
      for (const Column member : key.members) {
        if (inputs_->hold_of(region_.columns[member].input)) {
          tree_.held_values[member] = inputs_->distinct_values(member);
        }
      }
    }
    tree_.held_rows = inputs_->hand_back();
    rebuild(order);
    if (by_key) {
      top_ = by_key->fetch(planner_, std::move(top_));
    }
  }

  std::optional<KeyGrouping> choose_key_grouping(double grouped_rows) {
    std::optional<KeyGrouping> by_key =
        &top_ != &hole_ ? KeyGrouping::of(region_, *inputs_, *top_, first_rows_) : std::nullopt;
    if (!by_key) {
      return std::nullopt;
    }
    const adapt::KeyGroupingVerdict verdict = adapt::group_by_key(planner_.settings().policy,
                                                                  {.input_rows = by_key->input_rows(),
                                                                   .fetched_bytes = by_key->fetched_bytes(),
                                                                   .grouped_rows = grouped_rows,
                                                                   .first_rows = by_key->first_rows()},
                                                                  evidence_.cluster);
    const std::string& name = names_[by_key->input()];
    decision_.key_grouping_reason = name + ": " + verdict.reason;
    if (!verdict.pays) {
      return std::nullopt;
    }
    if (by_key->key_is_unique(planner_, name)) {
      return by_key;
    }
    decision_.key_grouping_reason += ", but the key is not unique";
    return std::nullopt;
  }

  void remove_fetched_groups(const KeyGrouping& by_key) {
    auto& aggregate = top_->Cast<duckdb::LogicalAggregate>();
    by_key.remove_fetched_groups(aggregate);
    grouping_ = EarlyGrouping::of(planner_.client(), region_, *top_);
    tree_.wanted.clear();
    for (const Expressions* list : {&aggregate.groups, &aggregate.expressions}) {
      for (const ExpressionPtr& read : over_region(*list, *top_, region_)) {
        add_columns_of(*read, tree_.wanted);
      }
    }
  }

  [[nodiscard]] std::set<Column> kept_columns_to_sketch() const {
    std::set<Column> kept = grouping_ ? grouping_->kept_columns() : std::set<Column>();
    std::map<InputId, std::size_t> counts;
    for (const Column column : kept) {
      ++counts[region_.columns[column].input];
    }
    std::erase_if(kept, [&](Column column) {
      const RegionColumn& kept_column = region_.columns[column];
      return counts[kept_column.input] > kMostSketchedKeptColumns || !groups_exactly(kept_column.type);
    });
    return kept;
  }

  // This may be called again, once the grouping has changed.
  JoinOrder decide(const RegionInputs& inputs) {
    decision_.rules.clear();
    tree_.grouping = nullptr;
    for (adapt::GraphInput& input : evidence_.graph.inputs) {
      input.kept_values = 1;
    }
    const adapt::Policy& policy = planner_.settings().policy;
    evidence_.cluster = planner_.stages().cluster();
    inputs.describe(evidence_.graph);
    if (grouping_) {
      grouping_->describe(evidence_.graph);
      for (const Column column : grouping_->kept_columns()) {
        evidence_.graph.inputs[region_.columns[column].input].kept_values *=
            std::max(inputs.distinct_values(column), 1.0);
      }
    }
    // While the planned build side of a single join is the one held, the join's own rules choose its sides.
    adapt::Policy ordering = policy;
    const bool has_one_order = region_.inputs.size() == 2 && evidence_.graph.inputs[1].is_held;
    if (has_one_order) {
      ordering.reorder_factor = std::numeric_limits<double>::infinity();
    }
    adapt::OrderVerdict verdict = adapt::reorder_joins(ordering, evidence_, region_.planned);
    decision_.reason = has_one_order ? "a single join has one order" : verdict.reason;
    if (verdict.changed) {
      decision_.rules.emplace_back(adapt::kReorderJoins);
    }
    if (!grouping_) {
      return verdict.order;
    }

    verdict = adapt::aggregate_early(policy, evidence_, verdict);
    decision_.aggregation_reason = verdict.reason;
    if (verdict.changed) {
      decision_.rules.emplace_back(adapt::kAggregateEarly);
      tree_.grouping = &*grouping_;
    }
    return verdict.order;
  }

  void skip_joins() {
    decision_.reason = "an input is empty, so those after it were not read";
    Types types;
    for (const Column column : region_.outputs) {
      types.push_back(region_.columns[column].type);
    }
    hole_ = duckdb::make_uniq<PlannedInput>(empty_fragment(types), 0);
  }

  OperatorPtr counted(OperatorPtr rows, RowTally& tally) {
    Types types = rows->types;
    OperatorPtr counter = make_step(planner_.count_into(tally), types, "");
    return on_top(std::move(counter), std::move(types), std::move(rows));
  }

  void rebuild(const JoinOrder& order) {
    tree_.on_grouping = [&](std::uint32_t node, OperatorPtr rows, bool is_output) {
      if (!is_output) {
        JoinOrder part{.nodes = {order.nodes.begin(), order.nodes.begin() + node + 1}};
        part.nodes.back().is_grouped = false;
        decision_.early_aggregations.push_back({.input = adapt::order_text(part, names_)});
      }
      RegionDecision::EarlyAggregation& shown = decision_.early_aggregations.back();
      return counted(std::move(rows), is_output ? shown.rows_out : shown.rows_in);
    };
    tree_.on_join = [&](std::uint32_t node, OrderedJoin& join) {
      for (const std::uint32_t child : {order.nodes[node].probe, order.nodes[node].build}) {
        if (const std::optional<InputId> input = order.nodes[child].input; input && inputs_) {
          inputs_->credit_filters(*input, join.id);
        }
      }
      // A single join is still the planner's, so its profile shows how the planner's motion was corrected.
      if (region_.inputs.size() == 2 && decision_.actual_order == decision_.planned_order) {
        const auto planned_rows = [&](std::uint32_t child) {
          return static_cast<double>(decision_.inputs[order.nodes[child].input.value_or(0)].estimated_rows);
        };
        join.planner_estimates = {.build = planned_rows(order.nodes[node].build),
                                  .probe = planned_rows(order.nodes[node].probe)};
      }
      planner_.listener().join_found(join.id, join.parts);
    };
    JoinedRows rows = build_join_tree(region_, order, tree_);
    if (tree_.grouping != nullptr && top_->type == Type::LOGICAL_AGGREGATE_AND_GROUP_BY) {
      top_ = tree_.grouping->finish(std::move(top_), std::move(rows));
    } else {
      hole_ = original_columns(region_, std::move(rows));
    }
  }

  Planner& planner_;
  std::shared_ptr<const FirstRows> first_rows_;  // of the grouping
  OperatorPtr& top_;
  OperatorPtr& hole_;
  Region region_;
  std::vector<std::string> names_;
  RegionId id_;
  RegionDecision decision_;
  adapt::OrderEvidence evidence_;
  std::optional<EarlyGrouping> grouping_;
  std::optional<RegionInputs> inputs_;
  TreeOptions tree_;
};

Operator& top_join(Operator& root) { return is_join(root) ? root : top_join(*root.children[0]); }

bool is_worth_lifting(const Planner& planner, Operator& root, bool is_grouped) {
  const Settings& settings = planner.settings();
  const RegionSize size = region_size(root);
  if (!size.has_key || size.inputs > adapt::kMostRegionInputs) {
    return false;
  }
  if (size.inputs > 2 || settings.debug_join_order != 0) {
    return true;
  }
  const Operator& join = top_join(root);
  const double build_rows = largest_estimate(*join.children[1]);
  const double most_output_ms = largest_estimate(*join.children[0]) * build_rows * adapt::kJoinedRowNs / 1e6;
  return build_rows >= kFewestRowsToFilterBuildSide ||
         (is_grouped && adapt::worth_switching(settings.policy, most_output_ms));
}

}  // namespace

void order_region(Planner& planner, OperatorPtr& op, Demand& demand) {
  const Settings& settings = planner.settings();
  if (is_join(*op) && (settings.measures_joins() || settings.debug_join_order != 0)) {
    if (is_worth_lifting(planner, *op, /*is_grouped=*/false)) {
      RegionPlanner(planner, op, op).run(demand);
    }
    return;
  }
  if (!is_grouping(*op) || !settings.measures_joins() || !settings.policy.early_aggregation) {
    return;
  }
  OperatorPtr* hole = op->children.data();
  while ((*hole)->type == Type::LOGICAL_PROJECTION) {
    hole = (*hole)->children.data();
  }
  if (!is_worth_lifting(planner, **hole, /*is_grouped=*/true)) {
    return;
  }
  Demand below = demand_on_child(*op, demand);
  for (OperatorPtr* above = op->children.data(); above != hole; above = (*above)->children.data()) {
    below = demand_on_child(**above, below);
  }
  RegionPlanner(planner, op, *hole, demand.first_rows).run(below);
}

}  // namespace merganser
