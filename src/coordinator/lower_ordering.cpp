// ORDER BY, top-N and LIMIT: each segment does its part, and segment 0 finishes.
#include "coordinator/lowering.h"
#include "duckdb/planner/operator/list.hpp"

namespace merganser {
namespace {

using duckdb::BoundLimitNode;
using duckdb::LimitNodeType;

// DuckDB refuses a larger limit.
constexpr idx_t kLargestLimit = idx_t{1} << 61;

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

OperatorPtr first_rows(const Operator& op, idx_t count) {
  OperatorPtr first;
  if (op.type == duckdb::LogicalOperatorType::LOGICAL_TOP_N) {
    duckdb::vector<duckdb::BoundOrderByNode> orders;
    for (const duckdb::BoundOrderByNode& order : op.Cast<duckdb::LogicalTopN>().orders) orders.push_back(order.Copy());
    first = duckdb::make_uniq<duckdb::LogicalTopN>(std::move(orders), count, 0);
  } else {
    first = duckdb::make_uniq<duckdb::LogicalLimit>(BoundLimitNode::ConstantValue(static_cast<std::int64_t>(count)),
                                                    BoundLimitNode());
  }
  first->types = op.types;
  return first;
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

Fragment Lowering::lower_limit(OperatorPtr op) {
  Fragment rows = settle(lower(std::move(op->children[0])));
  const std::optional<idx_t> needed = rows_needed(*op);
  if (!rows.is_single() && needed && *needed < kLargestLimit) rows.add(first_rows(*op, *needed));
  rows = gather(std::move(rows), "first rows");
  rows.add(std::move(op));
  rows.rows = {.most = needed ? needed : rows.rows.most};
  return rows;
}

}  // namespace merganser
