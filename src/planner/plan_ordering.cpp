// ORDER BY, top-N and LIMIT: each segment does its part, and segment 0 finishes.
#include "duckdb/execution/operator/aggregate/physical_streaming_window.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "planner/join/join_parts.h"
#include "planner/planner.h"
#include "planner/splitter.h"
#include "planner/winning_keys.h"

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
  if (limit.limit_val.Type() != LimitNodeType::CONSTANT_VALUE) {
    return std::nullopt;
  }
  if (limit.offset_val.Type() == LimitNodeType::UNSET) {
    return limit.limit_val.GetConstantValue();
  }
  if (limit.offset_val.Type() != LimitNodeType::CONSTANT_VALUE) {
    return std::nullopt;
  }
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
    for (const duckdb::BoundOrderByNode& order : op.Cast<duckdb::LogicalTopN>().orders) {
      orders.push_back(order.Copy());
    }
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

std::shared_ptr<const FirstRows> first_rows_wanted(const Operator& op, std::optional<idx_t> needed) {
  const auto* top = dynamic_cast<const duckdb::LogicalTopN*>(&op);
  if (top == nullptr || !needed || needed > kLargestHeap) {
    return nullptr;
  }
  auto first = std::make_shared<FirstRows>();
  first->count = *needed;
  for (const duckdb::BoundOrderByNode& order : top->orders) {
    if (order.expression->IsVolatile()) {
      return nullptr;
    }
    first->orders.push_back(order.Copy());
  }
  return first;
}

// How far a window's functions read past the current row, or nothing if they need all of its input.
std::optional<idx_t> rows_read_ahead(Operator& window, duckdb::ClientContext& client) {
  idx_t ahead = 0;
  for (ExpressionPtr& function : window.expressions) {
    if (!duckdb::PhysicalStreamingWindow::IsStreamingFunction(client, function)) {
      return std::nullopt;
    }
    // DuckDB streams a lead() of less than a batch.
    if (function->Cast<duckdb::BoundWindowExpression>().offset_expr ||
        function->GetExpressionType() == duckdb::ExpressionType::WINDOW_LEAD) {
      ahead = kBatchRows;
    }
  }
  return ahead;
}

bool has_one_row(Operator& op) {
  if (const LogicalHeldRows* held = LogicalHeldRows::from(op)) {
    return held->output->rows == 1;
  }
  if (op.type == duckdb::LogicalOperatorType::LOGICAL_PROJECTION) {
    return has_one_row(*op.children[0]);
  }
  if (op.type == duckdb::LogicalOperatorType::LOGICAL_CROSS_PRODUCT) {
    return has_one_row(*op.children[0]) && has_one_row(*op.children[1]);
  }
  const auto* aggregate = dynamic_cast<const duckdb::LogicalAggregate*>(&op);
  return op.type == duckdb::LogicalOperatorType::LOGICAL_DUMMY_SCAN ||
         (aggregate != nullptr && aggregate->groups.empty() && aggregate->grouping_sets.size() <= 1);
}

// A window with no partition holds its whole input, and so may a cross product with one row. If only their first rows
// are wanted, their input needs a limit of its own.
void push_limit_down(Operator& op, idx_t needed, duckdb::ClientContext& client) {
  if (op.type == duckdb::LogicalOperatorType::LOGICAL_PROJECTION) {
    return push_limit_down(*op.children[0], needed, client);
  }
  OperatorPtr* input = nullptr;
  if (op.type == duckdb::LogicalOperatorType::LOGICAL_WINDOW) {
    const std::optional<idx_t> ahead = rows_read_ahead(op, client);
    input = ahead ? op.children.data() : nullptr;
    needed += ahead.value_or(0);
  }
  for (std::size_t side = 0; op.type == duckdb::LogicalOperatorType::LOGICAL_CROSS_PRODUCT && side < 2; ++side) {
    if (has_one_row(*op.children[1 - side]) && !has_one_row(*op.children[side])) {
      input = &op.children[side];
    }
  }
  if (input == nullptr) {
    return;
  }
  OperatorPtr limit = make_limit((*input)->types, needed);
  limit->children.push_back(std::move(*input));
  *input = std::move(limit);
}

// A value that is no count is left for DuckDB's operator, which has the right words for it.
void fix_if_constant(BoundLimitNode& node, duckdb::ClientContext& client) {
  duckdb::Value value;
  if (!node.GetValueExpression().IsFoldable() ||
      !duckdb::ExpressionExecutor::TryEvaluateScalar(client, node.GetValueExpression(), value) || value.IsNull() ||
      !value.DefaultTryCastAs(LogicalType::UBIGINT) || value.GetValue<idx_t>() >= kLargestLimit) {
    return;
  }
  node = BoundLimitNode::ConstantValue(value.GetValue<std::int64_t>());
}

}  // namespace

Fragment Planner::plan_sort(OperatorPtr op, Demand& demand) {
  auto& sort = op->Cast<duckdb::LogicalOrder>();
  Fragment rows = settle(plan_child(*op, demand));
  const std::vector<Column> outputs = mapped_columns(sort.projection_map, rows.types().size());
  if (rows.is_single()) {
    rows.add(std::move(op), {outputs.begin(), outputs.end()});
    return rows;
  }

  Expressions keys;
  for (const duckdb::BoundOrderByNode& order : sort.orders) {
    keys.push_back(order.expression->Copy());
  }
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
  rows = read_fragment(stages().hold(std::move(rows), {.ordered = true}, "sorted runs"), std::move(merge));
  rows.placement = on_first_segment();
  Expressions columns;
  for (const Column column : outputs) {
    columns.push_back(column_ref(rows.types(), column));
  }
  rows.project(std::move(columns));
  return rows;
}

// DuckDB joins the value of a subquery in LIMIT or OFFSET to every row. Known beforehand, it can stop the segments.
void Planner::put_in_single_values(ExpressionPtr& expression, OperatorPtr& input) {
  duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundReferenceExpression>(
      expression, [&](duckdb::BoundReferenceExpression& column, ExpressionPtr& place) {
        if (ExpressionPtr value = single_value(input, column.index)) {
          place = std::move(value);
        }
      });
}

// Returns null unless the column comes from an operator with one row, which is then run and held.
ExpressionPtr Planner::single_value(OperatorPtr& op, Column column) {
  if (has_one_row(*op)) {
    const ValueRows rows = stages().rows_of(*hold_in_place(op, "limit", "value of a limit"));
    return rows.empty() ? nullptr : constant(rows[0][column]);
  }
  if (op->type == duckdb::LogicalOperatorType::LOGICAL_PROJECTION) {
    ExpressionPtr value = op->expressions[column]->Copy();
    put_in_single_values(value, op->children[0]);
    return value->IsFoldable() ? std::move(value) : nullptr;
  }
  if (!is_join(*op) || op->type == duckdb::LogicalOperatorType::LOGICAL_DELIM_JOIN) {
    return nullptr;
  }
  const JoinParts join = take_apart(*op);
  const auto [from, source] = join.outputs[column];
  const bool is_probe = from == JoinOutput::From::kProbe;
  const adapt::JoinTraits& traits = adapt::traits(join.type);
  const bool may_be_padded =
      traits.emits_pairs && (is_probe ? traits.keeps_unmatched_build : traits.keeps_unmatched_probe);
  return from == JoinOutput::From::kMark || may_be_padded ? nullptr
                                                          : single_value(op->children[is_probe ? 0 : 1], source);
}

Fragment Planner::plan_limit(OperatorPtr op) {
  const bool is_plain = op->type == duckdb::LogicalOperatorType::LOGICAL_LIMIT && stages().segments() > 1;
  if (is_plain) {
    auto& limit = op->Cast<duckdb::LogicalLimit>();
    for (BoundLimitNode* count : {&limit.limit_val, &limit.offset_val}) {
      if (count->Type() != LimitNodeType::EXPRESSION_VALUE) {
        continue;
      }
      put_in_single_values(count->GetExpression(), op->children[0]);
      fix_if_constant(*count, client_);
    }
  }
  std::optional<idx_t> needed = rows_needed(*op);
  if (needed >= kLargestLimit) {
    needed.reset();
  }
  if (is_plain && needed) {
    push_limit_down(*op->children[0], *needed, client_);
  }
  const std::shared_ptr<const FirstRows> wanted = first_rows_wanted(*op, needed);
  Fragment rows = plan(std::move(op->children[0]), {.first_rows = wanted});
  if (wanted) {
    filter_by_winning_keys(*this, rows, *wanted);
  }
  if (!needed || needed > kLargestHeap) {
    rows = settle(std::move(rows));
  }
  if (needed && (!rows.is_single() || rows.unsettled_join)) {
    rows.add(first_rows(*op, *needed, rows.unsettled_join.has_value()));
    rows.count = rows.count.or_fewer();
  }
  rows = settle(std::move(rows));
  rows = gather(std::move(rows), "first rows");
  rows.add(std::move(op));
  rows.count = {.most = needed ? needed : rows.count.most};
  return rows;
}

}  // namespace merganser
