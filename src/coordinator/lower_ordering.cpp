// ORDER BY, top-N and LIMIT: each segment does its part, and segment 0 finishes.
#include "coordinator/lowering.h"
#include "duckdb/execution/operator/aggregate/physical_streaming_window.hpp"
#include "duckdb/planner/operator/list.hpp"

namespace merganser {
namespace {

using duckdb::BoundLimitNode;
using duckdb::LimitNodeType;

// DuckDB refuses a larger limit.
constexpr idx_t kLargestLimit = idx_t{1} << 61;
// A top-N does not spill.
constexpr idx_t kLargestHeap = 100'000;

// How many rows the operator can need from the start of its input, if that is known.
std::optional<idx_t> rows_needed(const Operator& op) {
  if (op.type == duckdb::LogicalOperatorType::LOGICAL_TOP_N) {
    return op.Cast<duckdb::LogicalTopN>().limit + op.Cast<duckdb::LogicalTopN>().offset;
  }
  const auto& limit = op.Cast<duckdb::LogicalLimit>();
  if (limit.limit_val.Type() != LimitNodeType::CONSTANT_VALUE) return std::nullopt;
  if (limit.offset_val.Type() == LimitNodeType::UNSET) return limit.limit_val.GetConstantValue();
  if (limit.offset_val.Type() != LimitNodeType::CONSTANT_VALUE) return std::nullopt;
  return limit.limit_val.GetConstantValue() + limit.offset_val.GetConstantValue();
}

OperatorPtr make_limit(const Types& types, idx_t count) {
  OperatorPtr limit = duckdb::make_uniq<duckdb::LogicalLimit>(
      BoundLimitNode::ConstantValue(static_cast<std::int64_t>(count)), BoundLimitNode());
  limit->types = types;
  limit->SetEstimatedCardinality(count);
  return limit;
}

// What a segment keeps of its rows for `op`. A limit stops its input early, which a join that is not settled must not
// do. Its rows have no order, so a top-N by a constant serves there.
OperatorPtr first_rows(const Operator& op, idx_t count, bool reads_all) {
  duckdb::vector<duckdb::BoundOrderByNode> orders;
  if (op.type == duckdb::LogicalOperatorType::LOGICAL_TOP_N) {
    for (const duckdb::BoundOrderByNode& order : op.Cast<duckdb::LogicalTopN>().orders) orders.push_back(order.Copy());
  } else if (reads_all) {
    orders.emplace_back(duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_LAST,
                        constant(duckdb::Value::INTEGER(0)));
  } else {
    return make_limit(op.types, count);
  }
  OperatorPtr first = duckdb::make_uniq<duckdb::LogicalTopN>(std::move(orders), count, 0);
  first->types = op.types;
  return first;
}

// How far a window's functions read past the current row, or nothing if they need all of its input.
std::optional<idx_t> rows_read_ahead(Operator& window, duckdb::ClientContext& client) {
  idx_t ahead = 0;
  for (ExpressionPtr& function : window.expressions) {
    if (!duckdb::PhysicalStreamingWindow::IsStreamingFunction(client, function)) return std::nullopt;
    // DuckDB streams a lead() of less than a batch.
    if (function->Cast<duckdb::BoundWindowExpression>().offset_expr ||
        function->GetExpressionType() == duckdb::ExpressionType::WINDOW_LEAD) {
      ahead = kBatchRows;
    }
  }
  return ahead;
}

// A window with no partition gathers its input. If only its first rows are wanted, only the first need be gathered.
void limit_windows_below(Operator& op, idx_t needed, duckdb::ClientContext& client) {
  OperatorPtr& child = op.children[0];
  const bool is_window = child->type == duckdb::LogicalOperatorType::LOGICAL_WINDOW;
  const LogicalHeld* crossed = child->type == duckdb::LogicalOperatorType::LOGICAL_CROSS_PRODUCT
                                   ? LogicalHeld::from(*child->children[1])
                                   : nullptr;
  if (child->type == duckdb::LogicalOperatorType::LOGICAL_PROJECTION ||
      (crossed != nullptr && crossed->held->rows == 1)) {
    return limit_windows_below(*child, needed, client);
  }
  const std::optional<idx_t> ahead = is_window ? rows_read_ahead(*child, client) : std::nullopt;
  if (!ahead) return;
  OperatorPtr& input = child->children[0];
  OperatorPtr limit = make_limit(input->types, needed + *ahead);
  limit->children.push_back(std::move(input));
  input = std::move(limit);
}

// Puts the values of `row`, whose columns start at `first`, in place of the references to them.
void substitute(ExpressionPtr& expression, DataChunk& row, Column first) {
  duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundReferenceExpression>(
      expression, [&](duckdb::BoundReferenceExpression& column, ExpressionPtr& place) {
        if (column.index >= first) place = constant(row.GetValue(column.index - first, 0));
      });
}

// A value that is no count is left for DuckDB's operator, which has the right words for it.
void fix_if_constant(BoundLimitNode& node, duckdb::ClientContext& client) {
  duckdb::Value value;
  if (node.Type() != LimitNodeType::EXPRESSION_VALUE || !node.GetValueExpression().IsFoldable() ||
      !duckdb::ExpressionExecutor::TryEvaluateScalar(client, node.GetValueExpression(), value) || value.IsNull() ||
      !value.DefaultTryCastAs(LogicalType::UBIGINT) || value.GetValue<idx_t>() >= kLargestLimit) {
    return;
  }
  node = BoundLimitNode::ConstantValue(value.GetValue<std::int64_t>());
}

}  // namespace

Fragment Lowering::lower_sort(OperatorPtr op, Demand& demand) {
  auto& sort = op->Cast<duckdb::LogicalOrder>();
  Fragment rows = settle(lower_child(*op, demand));
  const std::vector<Column> outputs = mapped_columns(sort.projection_map, rows.types().size());
  if (rows.is_single()) {
    rows.add(std::move(op), {outputs.begin(), outputs.end()});
    return rows;
  }

  Expressions keys;
  for (const duckdb::BoundOrderByNode& order : sort.orders) keys.push_back(order.expression->Copy());
  const std::vector<Column> key_columns = rows.append_columns(keys);
  ReadStep merge{.scan = {.read = {.routes = {{.motion = Motion::kGather}}, .ordered = true}}};
  for (std::size_t i = 0; i < key_columns.size(); ++i) {
    sort.orders[i].expression = column_ref(rows.types(), key_columns[i]);
    merge.scan.merge_by.push_back({.column = key_columns[i],
                                   .descending = sort.orders[i].type == duckdb::OrderType::DESCENDING,
                                   .nulls_first = sort.orders[i].null_order == duckdb::OrderByNullType::NULLS_FIRST});
  }
  sort.projection_map.clear();
  op->types = rows.types();
  rows.add(std::move(op));
  rows = read_fragment(runner_.hold(std::move(rows), {.ordered = true}, "sorted runs"), std::move(merge));
  rows.placement = on_first_segment();
  Expressions columns;
  for (const Column column : outputs) columns.push_back(column_ref(rows.types(), column));
  rows.project(std::move(columns));
  return rows;
}

// DuckDB joins the value of a subquery in LIMIT or OFFSET to every row. Known beforehand, it can stop the segments.
void Lowering::evaluate_limit_subqueries(duckdb::LogicalLimit& limit) {
  const auto is_pending = [](const BoundLimitNode& node) { return node.Type() == LimitNodeType::EXPRESSION_VALUE; };
  for (Operator* below = limit.children[0].get(); below->type == duckdb::LogicalOperatorType::LOGICAL_CROSS_PRODUCT &&
                                                  (is_pending(limit.limit_val) || is_pending(limit.offset_val));
       below = below->children[0].get()) {
    OperatorPtr& values = below->children[1];
    auto held = duckdb::make_uniq<LogicalHeld>(*values);
    const HeldPtr rows = held->held = runner_.hold(lower(std::move(values)), {}, "value of a limit");
    values = std::move(held);
    if (rows->rows != 1) return;
    DataChunk row;
    row.Initialize(client_, rows->types);
    HoldScan scan(runner_.first_segment().exchange(),
                  {.read = {.hold = rows->id, .routes = {{.motion = Motion::kGather}}}});
    HoldScan::Cursor cursor;
    scan.next(cursor, row);
    for (BoundLimitNode* node : {&limit.limit_val, &limit.offset_val}) {
      if (!is_pending(*node)) continue;
      substitute(node->GetExpression(), row, below->children[0]->types.size());
      fix_if_constant(*node, client_);
    }
  }
}

Fragment Lowering::lower_limit(OperatorPtr op) {
  const bool is_plain = op->type == duckdb::LogicalOperatorType::LOGICAL_LIMIT && runner_.segments() > 1;
  if (is_plain && !runner_.setup().explain_only) evaluate_limit_subqueries(op->Cast<duckdb::LogicalLimit>());
  std::optional<idx_t> needed = rows_needed(*op);
  if (needed >= kLargestLimit) needed.reset();
  if (is_plain && needed) limit_windows_below(*op, *needed, client_);
  Fragment rows = lower(std::move(op->children[0]));
  if (!needed || needed > kLargestHeap) rows = settle(std::move(rows));
  if (needed && (!rows.is_single() || rows.unsettled_join)) {
    rows.add(first_rows(*op, *needed, rows.unsettled_join.has_value()));
    rows.rows = rows.rows.or_fewer();
  }
  rows = settle(std::move(rows));
  rows = gather(std::move(rows), "first rows");
  rows.add(std::move(op));
  rows.rows = {.most = needed ? needed : rows.rows.most};
  return rows;
}

}  // namespace merganser
