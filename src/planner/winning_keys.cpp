#include "planner/winning_keys.h"

#include <set>

#include "adapt/cost_model.h"
#include "planner/region/region.h"
#include "planner/region/safe_expressions.h"
#include "planner/runtime_filters.h"

namespace merganser {
namespace {

constexpr double kDecodedByteNs = 1;
// The second pass still unpacks a page of every column for each winner. Writers differ widely in a page's rows.
constexpr double kRowsPerPage = 20'000;

// The scan's columns that it takes to know `needed` of the operator's columns. Returns nothing if a second run of the
// operators could give other rows.
std::optional<std::set<Column>> scanned_columns_for(Operator& op, const std::set<Column>& needed) {
  if (const LogicalStep* step = LogicalStep::from(op)) {
    return std::holds_alternative<ScanStep>(step->step) ? std::optional(needed) : std::nullopt;
  }
  if (has_volatile_expression(op)) {
    return std::nullopt;
  }
  std::set<Column> below;
  const auto* filter = dynamic_cast<const duckdb::LogicalFilter*>(&op);
  for (Column c = 0; c < op.expressions.size(); ++c) {
    // An expression that can fail must not see the NULLs that stand for unread columns.
    if (filter != nullptr || needed.contains(c) || can_fail(*op.expressions[c])) {
      add_columns_of(*op.expressions[c], below);
    }
  }
  for (const Column column : filter != nullptr ? needed : std::set<Column>()) {
    below.insert(mapped_columns(filter->projection_map, op.children[0]->types.size())[column]);
  }
  return scanned_columns_for(*op.children[0], below);
}

bool first_pass_pays(Planner& planner, const LogicalStep& scan, const std::set<Column>& read, idx_t winners) {
  Types read_types;
  for (const Column column : read) {
    read_types.push_back(scan.types[column]);
  }
  const double read_bytes = assumed_row_bytes(read_types);
  const double other_bytes = assumed_row_bytes(scan.types) - read_bytes;
  const auto rows = static_cast<double>(std::get<ScanStep>(scan.step).rows);
  const double share_skipped = std::exp(-static_cast<double>(winners) * kRowsPerPage / std::max(rows, 1.0));
  const adapt::Cluster cluster = planner.stages().cluster();
  const double saved_ns = rows * ((other_bytes * share_skipped) - read_bytes) * kDecodedByteNs / cluster.segments;
  return adapt::worth_switching(planner.settings().policy, adapt::shared_ms(saved_ns, cluster));
}

OperatorPtr first_keys(const duckdb::BoundOrderByNode& order, idx_t count) {
  duckdb::vector<duckdb::BoundOrderByNode> orders;
  orders.emplace_back(order.type, order.null_order, column_ref({order.expression->return_type}, 0));
  return duckdb::make_uniq<duckdb::LogicalTopN>(std::move(orders), count, 0);
}

}  // namespace

void filter_by_winning_keys(Planner& planner, Fragment& rows, const FirstRows& wanted) {
  const duckdb::BoundOrderByNode& order = wanted.orders[0];
  const std::optional<Column> key = plain_column(*order.expression);
  const std::optional<ScannedColumn> scanned = key ? rows.scanned_column(*key) : std::nullopt;
  if (!planner.settings().runtime_filters || !scanned || order.expression->return_type.IsNested() ||
      !is_routable(*order.expression)) {
    return;
  }
  const std::optional<std::set<Column>> read = scanned_columns_for(*rows.plan, {*key});
  if (!read || !first_pass_pays(planner, *scanned->step, *read, wanted.count)) {
    return;
  }

  // The first pass borrows the fragment's operators.
  Operator* const top = rows.plan.get();
  for (Column column = 0; column < scanned->step->types.size(); ++column) {
    if (!read->contains(column)) {
      scanned->scan().unread_columns.push_back(column);
    }
  }
  Fragment pass{.plan = std::move(rows.plan), .placement = rows.placement, .filters = rows.filters};
  pass.project(expression_list(order.expression->Copy()));
  pass.filter(is_not_null(column_ref(pass.types(), 0)));
  pass.add_keeping_types(first_keys(order, wanted.count));
  pass.estimated_rows = static_cast<double>(wanted.count);
  const StageOutputPtr own_winners = planner.stages().preview(pass, "first keys of each segment");
  for (rows.plan = std::move(pass.plan); rows.plan.get() != top;) {
    rows.plan = std::exchange(rows.plan->children[0], nullptr);
  }
  scanned->scan().unread_columns.clear();

  Fragment winners = read_gathered(own_winners);
  winners.add_keeping_types(first_keys(order, wanted.count));
  const bool null_may_win =
      order.null_order == duckdb::OrderByNullType::NULLS_FIRST || own_winners->rows < wanted.count;
  if (auto spec = filter_of_values(planner.stages(), std::move(winners), null_may_win,
                                   static_cast<double>(scanned->scan().rows), "first keys")) {
    planner.add_filter(
        rows,
        {.origin = std::make_shared<const FilterOrigin>("the first keys"), .spec = std::move(spec), .column = *key},
        "");
  }
}

}  // namespace merganser
