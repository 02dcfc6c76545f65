#include "planner/planner.h"

#include "duck/plan_edits.h"
#include "duck/ranked_rows.h"
#include "duckdb/planner/operator/list.hpp"
#include "exec/keys/key_batch.h"
#include "planner/cte_filters.h"
#include "planner/join/join_parts.h"
#include "planner/join/plan_join.h"
#include "planner/region/plan_region.h"
#include "planner/region/region_operators.h"
#include "planner/splitter.h"
#include "scan/scan_kinds.h"
#include "stage/description.h"

namespace merganser {
namespace {

using Type = duckdb::LogicalOperatorType;

void replace_cte_refs(OperatorPtr& op, const duckdb::LogicalCTE& cte, const StageOutputPtr& rows) {
  if (op->type == Type::LOGICAL_CTE_REF && op->Cast<duckdb::LogicalCTERef>().cte_index == cte.table_index) {
    op = duckdb::make_uniq<LogicalHeldRows>(*op, cte.ctename, rows);
  }
  for (OperatorPtr& child : op->children) {
    replace_cte_refs(child, cte, rows);
  }
}

std::size_t outer_side(const Operator& join) {
  return join.Cast<duckdb::LogicalComparisonJoin>().delim_flipped ? 1 : 0;
}

// A subquery reads the distinct values of its outer query's correlated columns.
void replace_outer_refs(OperatorPtr& op, const std::function<OperatorPtr()>& make_values) {
  if (op->type == Type::LOGICAL_DELIM_GET) {
    const Types types = op->types;
    const idx_t estimate = op->estimated_cardinality;
    op = duckdb::make_uniq<duckdb::LogicalDistinct>(column_refs(types, types.size()), duckdb::DistinctType::DISTINCT);
    op->children.push_back(make_values());
    op->types = types;
    op->SetEstimatedCardinality(estimate);
  } else if (op->type == Type::LOGICAL_DELIM_JOIN) {
    // Those on its other side are its own.
    replace_outer_refs(op->children[outer_side(*op)], make_values);
  } else {
    for (OperatorPtr& child : op->children) {
      replace_outer_refs(child, make_values);
    }
  }
}

// The rows are thinned where they are, before they move to their partition's segment.
void keep_leading_rows(const RankLimit& limit) {
  OperatorPtr& input = limit.window->children[0];
  const idx_t estimate = input->estimated_cardinality;
  const Types types = input->types;
  input = make_step(LeadingRowsStep{.ranks = limit.ranks}, types,
                    std::format("Keep the first {} of each partition", limit.ranks), std::move(input));
  input->expressions = copy_all(limit.window->expressions);
  input->SetEstimatedCardinality(estimate);
}

std::string shown_name(Operator& op) {
  if (OrderedJoin::from(op) != nullptr) {
    return "a join";
  }
  if (op.type == Type::LOGICAL_GET) {
    return op.Cast<duckdb::LogicalGet>().function.name;
  }
  return op.type == Type::LOGICAL_EXTENSION_OPERATOR ? "held rows" : operator_name(op);
}

}  // namespace

bool is_routable(const Expression& key) { return !key.IsVolatile() && can_be_key(key.return_type); }

Planner::Planner(PlanningContext& context, duckdb::ClientContext& client, const Operator& root)
    : context_(context),
      client_(client),
      repeated_scans_(root),
      has_limit_(any_operator(root, [](const Operator& op) { return op.type == Type::LOGICAL_LIMIT; })) {
  number_joins(root);
}

// Joins are numbered in the order of their verdicts: a build side's joins, a probe side's, and then the join itself.
void Planner::number_joins(const Operator& op) {
  const bool probe_goes_last = is_join(op) && (op.type != Type::LOGICAL_DELIM_JOIN || outer_side(op) == 1);
  for (std::size_t i = 0; i < op.children.size(); ++i) {
    number_joins(*op.children[probe_goes_last ? 1 - i : i]);
  }
  if (!is_join(op)) {
    return;
  }
  listener().join_found(join_ids_[&op] = ++context_.joins, take_apart(op));
}

const StageOutputPtr& Planner::hold_in_place(OperatorPtr& subtree, const std::string& name,
                                             const std::string& purpose) {
  if (LogicalHeldRows::from(*subtree) == nullptr) {
    auto held = duckdb::make_uniq<LogicalHeldRows>(*subtree, name);
    held->output = stages().hold(plan(std::move(subtree)), {}, purpose);
    subtree = std::move(held);
  }
  return LogicalHeldRows::from(*subtree)->output;
}

CountStep Planner::count_into(RowTally& tally) const {
  tally = {.counter = context_.counters++};
  return {.id = *tally.counter};
}

void Planner::note_one_segment(const Operator& op) const {
  if (stages().segments() > 1) {
    listener().operator_left_on_one_segment(operator_name(op));
  }
}

Fragment Planner::plan(OperatorPtr op, Demand demand) {
  const std::string name = shown_name(*op);
  order_region(*this, op, demand);
  const auto estimate = static_cast<double>(op->estimated_cardinality);
  Fragment rows = plan_by_type(std::move(op), demand);
  if (stages().segments() == 1) {
    rows.placement = on_first_segment();
  }
  rows.estimated_rows = rows.count.exact() ? static_cast<double>(rows.count.least) : estimate;
  for (const PushedFilter& filter : demand.filters) {
    add_filter(rows, filter, "the output of " + name);
  }
  return rows;
}

Fragment Planner::plan_by_type(OperatorPtr op, Demand& demand) {
  if (const LogicalHeldRows* held = LogicalHeldRows::from(*op)) {
    return read_in_place(held->output);
  }
  if (op->type == Type::LOGICAL_DELIM_JOIN) {
    return plan_subquery_join(std::move(op), demand);
  }
  if (PlannedInput* input = PlannedInput::from(*op)) {
    return std::move(input->rows);
  }
  if (const LogicalStep* step = LogicalStep::from(*op)) {
    Fragment rows = plan(std::move(op->children[0]), std::exchange(demand, {}));
    if (std::holds_alternative<LeadingRowsStep>(step->step)) {
      rows.count = rows.count.or_fewer();
    }
    rows.add(std::move(op));
    return rows;
  }
  if (is_join(*op) || OrderedJoin::from(*op) != nullptr) {
    return plan_join(*this, std::move(op), demand);
  }
  switch (op->type) {
    case Type::LOGICAL_GET:
      return op->children.empty() ? plan_scan(std::move(op)) : plan_row_by_row(std::move(op), demand);
    case Type::LOGICAL_PROJECTION:
    case Type::LOGICAL_FILTER:
    case Type::LOGICAL_UNNEST:
    case Type::LOGICAL_EXPRESSION_GET:
      return plan_row_by_row(std::move(op), demand);
    case Type::LOGICAL_AGGREGATE_AND_GROUP_BY:
      return plan_aggregate(std::move(op), demand);
    case Type::LOGICAL_DISTINCT:
      return plan_distinct(std::move(op), demand);
    case Type::LOGICAL_WINDOW:
      return plan_window(std::move(op), demand);
    case Type::LOGICAL_UNION:
      return plan_union(std::move(op), demand);
    case Type::LOGICAL_EXCEPT:
    case Type::LOGICAL_INTERSECT:
      return plan_set_difference(std::move(op));
    case Type::LOGICAL_ORDER_BY:
      return plan_sort(std::move(op), demand);
    case Type::LOGICAL_TOP_N:
    case Type::LOGICAL_LIMIT:
      return plan_limit(std::move(op));
    case Type::LOGICAL_MATERIALIZED_CTE:
      return plan_cte(std::move(op), demand);
    case Type::LOGICAL_RECURSIVE_CTE:
      return plan_recursion(std::move(op));
    default:
      return plan_on_one_segment(std::move(op));
  }
}

Fragment Planner::plan_child(Operator& op, Demand& demand) {
  Demand below = demand_on_child(op, demand);
  return plan(std::move(op.children[0]), std::move(below));
}

Fragment Planner::plan_scan(OperatorPtr op) {
  std::vector<std::string> shared_columns = repeated_scans_.shared_columns(op->Cast<duckdb::LogicalGet>());
  Fragment rows = share_scan({.client = client_,
                              .segments = stages().segments(),
                              .weights = stages().weights(),
                              .fixed_weights = [this] { return stages().fixed_weights(); },
                              .layout_of = context_.layout_of,
                              .table_of = context_.table_of},
                             std::move(op));
  std::get<ScanStep>(LogicalStep::from(*rows.plan)->step).shared_columns = std::move(shared_columns);
  return rows;
}

void Planner::add_filter(Fragment& rows, const PushedFilter& filter, const std::string& target) {
  const std::optional<ScannedColumn> scanned = rows.scanned_column(filter.column);
  const std::string column = scanned ? scanned->facts().name.value_or("") : "";
  const std::uint32_t use = context_.filter_uses++;
  listener().filter_placed(filter, scanned ? column + " of " + scanned->scan().table : target);
  rows.filters[use] = filter.spec;
  rows.count = rows.count.or_fewer();
  if (scanned) {
    scanned->scan().filters.push_back({.use = use, .column = scanned->column});
    scanned->step->label += ", " + column + " filtered by " + filter.origin->name;
  } else {
    rows.add_step(FilterStep{.filter = {.use = use, .column = filter.column}}, "Filter by " + filter.origin->name);
  }
}

Fragment Planner::plan_row_by_row(OperatorPtr op, Demand& demand) {
  if (const std::optional<RankLimit> limit = rank_limit_of(*op)) {
    keep_leading_rows(*limit);
  }
  Fragment rows = plan_child(*op, demand);
  if (op->type == Type::LOGICAL_PROJECTION) {
    rows.project(std::move(op->expressions));
  } else if (op->type == Type::LOGICAL_FILTER) {
    const std::vector<Column> kept =
        mapped_columns(op->Cast<duckdb::LogicalFilter>().projection_map, rows.types().size());
    rows.add(std::move(op), {kept.begin(), kept.end()});
    rows.count = rows.count.or_fewer();
  } else {
    ColumnSources sources = identity_sources(op->type == Type::LOGICAL_UNNEST ? rows.types().size() : 0);
    sources.resize(op->types.size());
    rows = settle(std::move(rows));
    rows.add(std::move(op), sources);
    rows.count = {};
  }
  return rows;
}

Fragment Planner::plan_on_one_segment(OperatorPtr op) {
  Fragment whole{.placement = on_first_segment()};
  bool gathered = false;
  for (OperatorPtr& child : op->children) {
    Fragment rows = plan(std::move(child));
    gathered |= !rows.is_single();
    child = whole.absorb(gather(std::move(rows), "input of " + operator_name(*op)));
  }
  if (gathered) {
    note_one_segment(*op);
  }
  whole.plan = std::move(op);
  return whole;
}

Fragment Planner::plan_cte(OperatorPtr op, Demand& demand) {
  const auto& cte = op->Cast<duckdb::LogicalMaterializedCTE>();
  std::vector<PushedFilter> filters = filters_for_cte(*this, *op);
  Fragment rows = plan(std::move(op->children[0]), {.filters = std::move(filters)});
  const HoldSpec spec{.ordered = rows.is_single()};
  replace_cte_refs(op->children[1], cte, stages().hold(std::move(rows), spec, "CTE " + cte.ctename));
  return plan(std::move(op->children[1]), std::exchange(demand, {}));
}

Fragment Planner::plan_subquery_join(OperatorPtr op, Demand& demand) {
  auto& join = op->Cast<duckdb::LogicalComparisonJoin>();
  OperatorPtr& outer = op->children[outer_side(*op)];
  const StageOutputPtr outer_rows =
      hold_in_place(outer, "outer query", "outer query of join " + std::to_string(id_of(*op)));
  replace_outer_refs(op->children[1 - outer_side(*op)], [&] {
    OperatorPtr values = duckdb::make_uniq<duckdb::LogicalProjection>(0, copy_all(join.duplicate_eliminated_columns));
    values->children.push_back(duckdb::make_uniq<LogicalHeldRows>(*outer, "outer query", outer_rows));
    values->ResolveOperatorTypes();
    return values;
  });
  join.duplicate_eliminated_columns.clear();
  join.delim_flipped = false;
  op->type = Type::LOGICAL_COMPARISON_JOIN;
  return plan_join(*this, std::move(op), demand);
}

Fragment Planner::settle(Fragment rows) {
  if (!rows.unsettled_join) {
    return rows;
  }
  const std::string purpose = "output of join " + std::to_string(*rows.unsettled_join);
  return read_in_place(stages().hold(std::move(rows), {}, purpose));
}

Fragment Planner::gather(Fragment rows, const std::string& purpose) {
  if (rows.is_single()) {
    return rows;
  }
  return read_gathered(stages().hold(std::move(rows), {.ordered = true}, purpose));
}

Fragment Planner::redistribute(Fragment rows, const Expressions& keys, const std::string& purpose,
                               std::uint32_t bucket_count) {
  const std::size_t column_count = rows.types().size();
  HoldSpec spec{.bucketing = Bucketing::kForRouting};
  Placement placement{.kind = Placement::Kind::kHashed, .keys = {}, .bucket_count = bucket_count};
  for (const Column column : rows.append_columns(keys)) {
    spec.keys.push_back({.column = column, .null_safe = true});
    placement.keys.push_back({column});
  }
  rows =
      read_fragment(stages().hold(std::move(rows), std::move(spec), purpose),
                    {.scan = {.read = {.routes = {{.motion = Motion::kRedistribute}}, .bucket_count = bucket_count}}});
  rows.placement = std::move(placement);
  rows.keep_first_columns(column_count);
  return rows;
}

Fragment Planner::bring_together(Fragment rows, const Expressions& keys, const Operator& op) {
  if (rows.is_together(keys)) {
    return settle(std::move(rows));
  }
  Expressions routable;
  for (const ExpressionPtr& key : keys) {
    if (is_routable(*key)) {
      routable.push_back(key->Copy());
    }
  }
  const std::string purpose = "input of " + operator_name(op);
  if (!routable.empty()) {
    return redistribute(std::move(rows), routable, purpose);
  }
  note_one_segment(op);
  return gather(std::move(rows), purpose);
}

}  // namespace merganser
