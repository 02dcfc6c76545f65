#include "planner/spread/window_stretches.h"

#include "duck/aggregate_binding.h"
#include "duckdb/execution/expression_executor.hpp"
#include "planner/spread/step_function.h"
#include "planner/spread/window_kinds.h"

namespace merganser {
namespace {

using duckdb::BoundWindowExpression;
using duckdb::ExpressionType;
using duckdb::Value;

ExpressionPtr whole_number(std::int64_t value) { return constant(Value::BIGINT(value)); }

duckdb::unique_ptr<BoundWindowExpression> over_order_of(const BoundWindowExpression& model, ExpressionType type,
                                                        const LogicalType& result) {
  auto function = duckdb::make_uniq<BoundWindowExpression>(type, result, nullptr, nullptr);
  for (const duckdb::BoundOrderByNode& order : model.orders) {
    function->orders.push_back(order.Copy());
  }
  function->start = duckdb::WindowBoundary::UNBOUNDED_PRECEDING;
  function->end = duckdb::WindowBoundary::CURRENT_ROW_RANGE;
  return function;
}

class Stretches {
 public:
  Stretches(Planner& planner, const Expressions& functions, Column input_columns)
      : planner_(planner),
        client_(planner.client()),
        functions_(functions),
        input_columns_(input_columns),
        edges_(planner.stages().segments()) {
    for (std::size_t f = 0; f < functions.size(); ++f) {
      if (is_neighbour(f)) {
        reach_ = std::max(reach_, std::abs(neighbour_distance(client_, function(f))));
      }
    }
  }

  Fragment run(Fragment rows) {
    OperatorPtr window = duckdb::make_uniq<duckdb::LogicalWindow>(0);
    window->expressions = local_functions();
    window->types = rows.types();
    for (const LogicalType& type : types_of(window->expressions)) {
      window->types.push_back(type);
    }
    rows.add(std::move(window));
    types_ = rows.types();
    types_.emplace_back(LogicalType::BIGINT);
    rows.add(make_step(SegmentNumberStep{}, types_, ""));
    const StageOutputPtr held = planner_.stages().hold(std::move(rows), {.ordered = true}, "each stretch's window");
    read_edges(held);

    Expressions columns = column_refs(types_, input_columns_);
    for (std::size_t f = 0; f < functions_.size(); ++f) {
      columns.push_back(corrected(f));
    }
    rows = read_in_place(held);
    rows.project(std::move(columns));
    return rows;
  }

 private:
  [[nodiscard]] const BoundWindowExpression& function(std::size_t f) const {
    return functions_[f]->Cast<BoundWindowExpression>();
  }
  [[nodiscard]] bool is_neighbour(std::size_t f) const {
    return kind_of_window(client_, function(f)) == WindowKind::kNeighbour;
  }

  // After the input's columns come each function's local value, the row's place, `is_inside`, and the segment.
  [[nodiscard]] ExpressionPtr local(std::size_t f) const { return column_ref(types_, input_columns_ + f); }
  [[nodiscard]] ExpressionPtr local_place() const { return local(functions_.size()); }
  [[nodiscard]] ExpressionPtr is_inside() const { return local(functions_.size() + 1); }
  [[nodiscard]] ExpressionPtr segment() const { return local(functions_.size() + 2); }

  [[nodiscard]] ExpressionPtr local_function(const BoundWindowExpression& whole) const {
    switch (whole.GetExpressionType()) {
      case ExpressionType::WINDOW_PERCENT_RANK:
        return over_order_of(whole, ExpressionType::WINDOW_RANK, LogicalType::BIGINT);
      case ExpressionType::WINDOW_NTILE:
        return over_order_of(whole, ExpressionType::WINDOW_ROW_NUMBER, LogicalType::BIGINT);
      case ExpressionType::WINDOW_CUME_DIST: {
        auto rows_so_far = over_order_of(whole, ExpressionType::WINDOW_AGGREGATE, LogicalType::BIGINT);
        rows_so_far->aggregate = duckdb::make_uniq<duckdb::AggregateFunction>(
            bind_aggregate(client_, "count_star", {})->Cast<duckdb::BoundAggregateExpression>().function);
        return rows_so_far;
      }
      default:
        return whole.Copy();
    }
  }

  [[nodiscard]] Expressions local_functions() const {
    Expressions locals;
    for (std::size_t f = 0; f < functions_.size(); ++f) {
      locals.push_back(local_function(function(f)));
    }
    locals.push_back(over_order_of(function(0), ExpressionType::WINDOW_ROW_NUMBER, LogicalType::BIGINT));
    // This is NULL for the last `reach_` rows of a stretch.
    auto inside = over_order_of(function(0), ExpressionType::WINDOW_LEAD, LogicalType::BOOLEAN);
    inside->children.push_back(constant(Value::BOOLEAN(true)));
    inside->offset_expr = whole_number(reach_);
    locals.push_back(std::move(inside));
    return locals;
  }

  void read_edges(const StageOutputPtr& held) {
    Fragment rows = read_in_place(held);
    rows.filter(duckdb::make_uniq<duckdb::BoundConjunctionExpression>(
        ExpressionType::CONJUNCTION_OR, is_null(is_inside()),
        compare(ExpressionType::COMPARE_LESSTHANOREQUALTO, local_place(), whole_number(reach_))));
    Expressions columns;
    for (std::size_t f = 0; f < functions_.size(); ++f) {
      columns.push_back(is_neighbour(f) ? function(f).children[0]->Copy() : local(f));
    }
    columns.push_back(local_place());
    columns.push_back(segment());
    rows.project(std::move(columns));
    for (std::vector<Value>& row : planner_.stages().fetch(std::move(rows), "edges of the stretches")) {
      const auto place = row[functions_.size()].GetValue<std::int64_t>();
      auto& edge = edges_.at(row.back().GetValue<std::int64_t>());
      edge[place] = std::move(row);
    }
    for (const auto& edge : edges_) {
      rows_before_.push_back(rows_before_.back() + (edge.empty() ? 0 : edge.rbegin()->first));
    }
  }

  [[nodiscard]] std::int64_t all_rows() const { return rows_before_.back(); }

  [[nodiscard]] ExpressionPtr apply(const char* operation, ExpressionPtr a, ExpressionPtr b) const {
    return bind_call(client_, operation, expression_list(std::move(a), std::move(b)));
  }

  [[nodiscard]] ExpressionPtr by_segment(const std::function<ExpressionPtr(std::size_t)>& result) const {
    std::vector<Stair> stairs;
    stairs.reserve(edges_.size());
    for (std::size_t s = 0; s < edges_.size(); ++s) {
      stairs.push_back({.from = Value::BIGINT(static_cast<std::int64_t>(s)), .result = result(s)});
    }
    return step_function(*segment(), stairs);
  }

  [[nodiscard]] ExpressionPtr plus_rows_before(ExpressionPtr count, std::int64_t more = 0) const {
    return apply("+", std::move(count),
                 by_segment([&](std::size_t s) { return whole_number(rows_before_[s] + more); }));
  }

  [[nodiscard]] ExpressionPtr share_of(ExpressionPtr count, std::int64_t rows) const {
    return apply("/", duckdb::BoundCastExpression::AddCastToType(client_, std::move(count), LogicalType::DOUBLE),
                 constant(Value::DOUBLE(static_cast<double>(std::max<std::int64_t>(rows, 1)))));
  }

  // The first tiles have one row more than the others.
  [[nodiscard]] ExpressionPtr tile(std::size_t f) const {
    const std::int64_t tiles = std::clamp<std::int64_t>(all_rows(), 1, tile_count(client_, function(f)));
    const std::int64_t size = std::max<std::int64_t>(all_rows() / tiles, 1);
    const std::int64_t larger = all_rows() % tiles;
    return case_when(compare(ExpressionType::COMPARE_LESSTHANOREQUALTO, plus_rows_before(local(f)),
                             whole_number(larger * (size + 1))),
                     apply("//", plus_rows_before(local(f), size), whole_number(size + 1)),
                     apply("//", plus_rows_before(local(f), size - 1 - larger), whole_number(size)));
  }

  // The running total over earlier stretches and this one. Either part is NULL if it has seen no value.
  [[nodiscard]] ExpressionPtr combined(std::size_t f, const Value& before, ExpressionPtr own) const {
    if (before.IsNull()) {
      return own;
    }
    const std::string name = function(f).aggregate ? function(f).aggregate->name : "";
    ExpressionPtr both;
    if (name == "min" || name == "max") {
      const auto wins = name == "min" ? ExpressionType::COMPARE_LESSTHAN : ExpressionType::COMPARE_GREATERTHAN;
      both = case_when(compare(wins, own->Copy(), constant(before)), own->Copy(), constant(before));
    } else {
      both = duckdb::BoundCastExpression::AddCastToType(client_, apply("+", constant(before), own->Copy()),
                                                        own->return_type);
    }
    return case_when(is_null(std::move(own)), constant(before), std::move(both));
  }

  [[nodiscard]] ExpressionPtr running_total(std::size_t f) const {
    Value before(function(f).return_type);
    return by_segment([&](std::size_t s) {
      ExpressionPtr total = combined(f, before, local(f));
      if (!edges_[s].empty()) {
        const Value& last = edges_[s].rbegin()->second[f];
        before = duckdb::ExpressionExecutor::EvaluateScalar(client_, *combined(f, before, constant(last)));
      }
      return total;
    });
  }

  // A row whose neighbour lies in another stretch gets that neighbour's value as a constant.
  [[nodiscard]] ExpressionPtr neighbour(std::size_t f) const {
    const std::int64_t distance = neighbour_distance(client_, function(f));
    return by_segment([&](std::size_t s) {
      std::vector<Stair> stairs;
      stairs.push_back({.from = Value(), .result = local(f)});
      for (const auto& [place, row] : edges_[s]) {
        const std::int64_t wanted = rows_before_[s] + place + distance;
        const std::size_t owner = std::ranges::lower_bound(rows_before_, wanted) - rows_before_.begin() - 1;
        if (wanted < 1 || wanted > all_rows() || owner == s) {
          continue;
        }
        if (stairs.size() > 1 && stairs.back().from == place) {
          stairs.pop_back();
        }
        stairs.push_back(
            {.from = Value::BIGINT(place), .result = constant(edges_[owner].at(wanted - rows_before_[owner])[f])});
        stairs.push_back({.from = Value::BIGINT(place + 1), .result = local(f)});
      }
      return step_function(*local_place(), stairs);
    });
  }

  [[nodiscard]] ExpressionPtr corrected(std::size_t f) const {
    switch (function(f).GetExpressionType()) {
      case ExpressionType::WINDOW_ROW_NUMBER:
      case ExpressionType::WINDOW_RANK:
        return plus_rows_before(local(f));
      case ExpressionType::WINDOW_PERCENT_RANK:
        return share_of(plus_rows_before(local(f), -1), all_rows() - 1);
      case ExpressionType::WINDOW_CUME_DIST:
        return share_of(plus_rows_before(local(f)), all_rows());
      case ExpressionType::WINDOW_NTILE:
        return tile(f);
      default:
        // A dense rank is a running count of distinct keys.
        return is_neighbour(f) ? neighbour(f) : running_total(f);
    }
  }

  Planner& planner_;
  duckdb::ClientContext& client_;
  const Expressions& functions_;
  Column input_columns_;
  std::int64_t reach_ = 1;  // how many rows at each end of a stretch the coordinator needs
  Types types_;
  // By segment and place in its stretch, from 1: each function's local value, or the argument of a lead() or lag().
  std::vector<std::map<std::int64_t, std::vector<Value>>> edges_;
  std::vector<std::int64_t> rows_before_{0};  // by segment, and then all rows
};

}  // namespace

Fragment window_over_stretches(Planner& planner, Fragment rows, const Expressions& functions) {
  const Column input_columns = rows.types().size();
  return Stretches(planner, functions, input_columns).run(std::move(rows));
}

}  // namespace merganser
