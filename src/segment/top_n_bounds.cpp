#include "segment/top_n_bounds.h"

#include "duckdb/planner/filter/conjunction_filter.hpp"
#include "duckdb/planner/filter/dynamic_filter.hpp"
#include "duckdb/planner/filter/null_filter.hpp"
#include "duckdb/planner/filter/optional_filter.hpp"
#include "scan/shares/scan_names.h"

namespace merganser {

void TopNBounds::find_in(Operator& plan) {
  for (const OperatorPtr& child : plan.children) {
    find_in(*child);
  }
  auto* top = dynamic_cast<duckdb::LogicalTopN*>(&plan);
  const std::optional<Column> key = top != nullptr ? plain_column(*top->orders[0].expression) : std::nullopt;
  const std::optional<ScannedColumn> scanned = key ? column_of_scan(*plan.children[0], *key) : std::nullopt;
  if (!scanned) {
    return;
  }
  const duckdb::BoundOrderByNode& order = top->orders[0];
  const LogicalType& type = order.expression->return_type;
  const bool is_text = type.id() == duckdb::LogicalTypeId::VARCHAR;
  const bool is_moment = type.id() == duckdb::LogicalTypeId::DATE || type.id() == duckdb::LogicalTypeId::TIMESTAMP ||
                         type.id() == duckdb::LogicalTypeId::TIMESTAMP_TZ;
  const bool is_exact_number = type.IsIntegral() || type.id() == duckdb::LogicalTypeId::DECIMAL;
  if (type != scanned->step->step_types[scanned->column] || !(is_text || is_moment || is_exact_number)) {
    return;
  }

  // A row that ties with the bound may still win by a later key.
  top->dynamic_filter = duckdb::make_shared_ptr<duckdb::DynamicFilterData>();
  top->dynamic_filter->filter = duckdb::make_uniq<duckdb::ConstantFilter>(
      order.type == duckdb::OrderType::ASCENDING ? duckdb::ExpressionType::COMPARE_LESSTHANOREQUALTO
                                                 : duckdb::ExpressionType::COMPARE_GREATERTHANOREQUALTO,
      is_text ? duckdb::Value("") : duckdb::Value::MinimumValue(type));
  duckdb::unique_ptr<duckdb::TableFilter> filter = duckdb::make_uniq<duckdb::DynamicFilter>(top->dynamic_filter);
  if (order.null_order == duckdb::OrderByNullType::NULLS_FIRST) {
    auto or_null = duckdb::make_uniq<duckdb::ConjunctionOrFilter>();
    or_null->child_filters.push_back(duckdb::make_uniq<duckdb::IsNullFilter>());
    or_null->child_filters.push_back(std::move(filter));
    filter = std::move(or_null);
  }
  bounds_[scanned->scan().number] = {.column = scanned->column,
                                     .filter = duckdb::make_uniq<duckdb::OptionalFilter>(std::move(filter))};
}

void TopNBounds::attach(const ScanStep& scan, Operator& opened) const {
  const auto bound = bounds_.find(scan.number);
  auto* get = dynamic_cast<duckdb::LogicalGet*>(&opened);
  if (bound == bounds_.end() || get == nullptr || !calls_one_of(*get, {"read_parquet"}) ||
      !scan_column_name(*get, bound->second.column)) {
    return;
  }
  const Column column = mapped_columns(get->projection_ids, get->GetColumnIds().size())[bound->second.column];
  get->table_filters.PushFilter(get->GetColumnIds()[column], bound->second.filter->Copy());
}

}  // namespace merganser
