// Makes "the first N rows of each group" cheap without DuckDB's top_n_window_elimination, which is often wrong.
//
// The window and its filter stay. Below them, each thread drops a row once it has seen N rows of the same group that
// rank at least as high. What is left holds a right answer, and is usually so little that sorting it costs nothing.
#include <algorithm>
#include <optional>

#include "duck/guard_list.h"
#include "duckdb/common/string_map_set.hpp"
#include "duckdb/common/types/column/column_data_collection.hpp"
#include "duckdb/common/types/string_heap.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/execution/physical_plan_generator.hpp"
#include "duckdb/function/create_sort_key.hpp"
#include "duckdb/planner/operator/logical_extension_operator.hpp"

namespace merganser {
namespace {

using duckdb::DataChunk;
using duckdb::idx_t;
using duckdb::OperatorResultType;
using duckdb::string_t;

constexpr std::int64_t kMostRanks = 1000;
// A thread passes on its leaders and starts again once it holds this much.
constexpr idx_t kMostHeldRows = idx_t{1} << 18;
constexpr idx_t kMostHeldBytes = idx_t{16} << 20;

struct Ranking {
  Expressions partitions;
  Expressions orders;
  duckdb::vector<duckdb::OrderModifiers> directions;
  idx_t ranks = 0;
};

// Turns the values of some expressions into one string for each row, which sorts as they do.
class SortKeys {
 public:
  SortKeys(duckdb::ClientContext& client, const Expressions& parts, duckdb::vector<duckdb::OrderModifiers> directions)
      : executor_(client, parts), directions_(std::move(directions)) {
    duckdb::vector<duckdb::LogicalType> types;
    for (const ExpressionPtr& part : parts) types.push_back(part->return_type);
    directions_.resize(parts.size(), {duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_LAST});
    values_.Initialize(client, types);
    keys_.Initialize(client, {duckdb::LogicalType::BLOB});
  }

  const string_t* of(DataChunk& rows) {
    values_.Reset();
    keys_.Reset();
    executor_.Execute(rows, values_);
    duckdb::CreateSortKeyHelpers::CreateSortKey(values_, directions_, keys_.data[0]);
    keys_.data[0].Flatten(rows.size());
    return duckdb::FlatVector::GetData<string_t>(keys_.data[0]);
  }

 private:
  duckdb::ExpressionExecutor executor_;
  duckdb::vector<duckdb::OrderModifiers> directions_;
  DataChunk values_;
  DataChunk keys_;
};

// Holds each row that was among its group's first when it arrived.
class Leaders : public duckdb::OperatorState {
 public:
  Leaders(duckdb::ClientContext& client, const Ranking& ranking, const duckdb::vector<duckdb::LogicalType>& types)
      : ranks_(ranking.ranks),
        groups_(client, ranking.partitions, {}),
        orders_(client, ranking.orders, ranking.directions),
        held_(client, types) {
    batch_.InitializeEmpty(types);
  }

  [[nodiscard]] bool is_full() const {
    return held_.Count() >= kMostHeldRows || held_.SizeInBytes() + strings_.SizeInBytes() >= kMostHeldBytes;
  }
  [[nodiscard]] bool pays() const { return pays_; }

  void add(DataChunk& rows) {
    const string_t* groups = groups_.of(rows);
    const string_t* orders = orders_.of(rows);
    duckdb::SelectionVector admitted(rows.size());
    idx_t count = 0;
    for (idx_t row = 0; row < rows.size(); ++row) {
      if (admit(groups[row], orders[row])) admitted.set_index(count++, row);
    }
    rows_seen_ += rows.size();
    batch_.Slice(rows, admitted, count);
    held_.Append(batch_);
  }

  // Gives the next batch of the rows that still lead. After the last it returns false, and holds nothing.
  bool release(DataChunk& out) {
    if (!scan_) held_.InitializeScan(scan_.emplace(), duckdb::ColumnDataScanProperties::DISALLOW_ZERO_COPY);
    while (held_.Scan(*scan_, out)) {
      duckdb::SelectionVector leading(out.size());
      idx_t count = 0;
      for (idx_t row = 0; row < out.size(); ++row) {
        if (leads_[scan_->current_row_index + row]) leading.set_index(count++, row);
      }
      out.Slice(leading, count);
      if (count > 0) return true;
    }
    pays_ = 2 * static_cast<idx_t>(std::ranges::count(leads_, true)) < rows_seen_;
    scan_.reset();
    held_.Reset();
    heaps_.clear();
    leads_.clear();
    strings_.Destroy();
    rows_seen_ = 0;
    return false;
  }

 private:
  struct Leader {
    string_t order;
    idx_t row;  // in `held_`

    bool operator<(const Leader& other) const { return order < other.order; }
  };

  string_t kept(const string_t& key) { return key.IsInlined() ? key : strings_.AddBlob(key); }

  bool admit(const string_t& group, const string_t& order) {
    auto found = heaps_.find(group);
    if (found == heaps_.end()) found = heaps_.try_emplace(kept(group)).first;
    std::vector<Leader>& heap = found->second;
    if (heap.size() == ranks_) {
      if (!(order < heap.front().order)) return false;
      std::pop_heap(heap.begin(), heap.end());
      leads_[heap.back().row] = false;
      heap.pop_back();
    }
    heap.push_back({.order = kept(order), .row = leads_.size()});
    std::push_heap(heap.begin(), heap.end());
    leads_.push_back(true);
    return true;
  }

  idx_t ranks_;
  SortKeys groups_;
  SortKeys orders_;
  duckdb::ColumnDataCollection held_;
  std::vector<bool> leads_;                          // for each held row
  duckdb::string_map_t<std::vector<Leader>> heaps_;  // by group, with the worst leader on top
  duckdb::StringHeap strings_;
  DataChunk batch_;
  std::optional<duckdb::ColumnDataScanState> scan_;
  idx_t rows_seen_ = 0;
  bool pays_ = true;
};

class PhysicalLeaders : public duckdb::PhysicalOperator {
 public:
  PhysicalLeaders(duckdb::PhysicalPlan& plan, PhysicalOperator& input, Ranking ranking)
      : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, input.types, input.estimated_cardinality),
        ranking_(std::move(ranking)) {
    children.push_back(input);
  }

  [[nodiscard]] std::string GetName() const override { return "LEADING_ROWS"; }
  [[nodiscard]] bool ParallelOperator() const override { return true; }
  [[nodiscard]] bool RequiresFinalExecute() const override { return true; }

  duckdb::unique_ptr<duckdb::OperatorState> GetOperatorState(duckdb::ExecutionContext& context) const override {
    return duckdb::make_uniq<Leaders>(context.client, ranking_, types);
  }

  OperatorResultType Execute(duckdb::ExecutionContext& /*context*/, DataChunk& rows, DataChunk& out,
                             duckdb::GlobalOperatorState& /*shared*/, duckdb::OperatorState& state) const override {
    auto& leaders = state.Cast<Leaders>();
    if (leaders.is_full() && leaders.release(out)) return OperatorResultType::HAVE_MORE_OUTPUT;
    if (leaders.pays()) {
      leaders.add(rows);
    } else {
      out.Reference(rows);
    }
    return OperatorResultType::NEED_MORE_INPUT;
  }

  duckdb::OperatorFinalizeResultType FinalExecute(duckdb::ExecutionContext& /*context*/, DataChunk& out,
                                                  duckdb::GlobalOperatorState& /*shared*/,
                                                  duckdb::OperatorState& state) const override {
    using enum duckdb::OperatorFinalizeResultType;
    return state.Cast<Leaders>().release(out) ? HAVE_MORE_OUTPUT : FINISHED;
  }

 private:
  Ranking ranking_;
};

class LogicalLeaders : public duckdb::LogicalExtensionOperator {
 public:
  // DuckDB resolves the columns in `expressions`, so the partitions and then the orders wait there.
  LogicalLeaders(const duckdb::BoundWindowExpression& window, idx_t ranks) {
    ranking_.ranks = ranks;
    for (const ExpressionPtr& partition : window.partitions) expressions.push_back(partition->Copy());
    if (expressions.empty()) expressions.push_back(literal(0));
    for (const duckdb::BoundOrderByNode& order : window.orders) {
      expressions.push_back(order.expression->Copy());
      ranking_.directions.emplace_back(order.type, order.null_order);
    }
  }

  [[nodiscard]] std::string GetName() const override { return "LEADING_ROWS"; }
  [[nodiscard]] bool SupportSerialization() const override { return false; }
  duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override { return children[0]->GetColumnBindings(); }

  duckdb::PhysicalOperator& CreatePlan(duckdb::ClientContext& /*client*/,
                                       duckdb::PhysicalPlanGenerator& generator) override {
    const std::size_t partition_count = expressions.size() - ranking_.directions.size();
    for (std::size_t i = 0; i < expressions.size(); ++i) {
      (i < partition_count ? ranking_.partitions : ranking_.orders).push_back(std::move(expressions[i]));
    }
    return generator.Make<PhysicalLeaders>(generator.CreatePlan(*children[0]), std::move(ranking_));
  }

 protected:
  void ResolveTypes() override { types = children[0]->types; }

 private:
  Ranking ranking_;
};

struct UpperBound {
  Expression* value;
  Expression* bound;
};

std::optional<UpperBound> upper_bound_in(Expression& condition) {
  using enum duckdb::ExpressionType;
  const duckdb::ExpressionType type = condition.GetExpressionType();
  if (type == COMPARE_BETWEEN) {
    auto& between = condition.Cast<duckdb::BoundBetweenExpression>();
    return UpperBound{.value = between.input.get(), .bound = between.upper.get()};
  }
  if (type != COMPARE_EQUAL && type != COMPARE_LESSTHAN && type != COMPARE_LESSTHANOREQUALTO) return std::nullopt;
  auto& comparison = condition.Cast<duckdb::BoundComparisonExpression>();
  return UpperBound{.value = comparison.left.get(), .bound = comparison.right.get()};
}

// The window whose only function is the row_number() that `value` reads, if only projections lie between.
Operator* numbering_window(Operator& source, Expression& value) {
  const auto* column = as_column(value);
  if (column == nullptr) return nullptr;
  if (source.type == OperatorType::LOGICAL_PROJECTION && !has_volatile_expression(source)) {
    return numbering_window(*source.children[0], *source.expressions[column->binding.column_index]);
  }
  if (source.type != OperatorType::LOGICAL_WINDOW || source.expressions.size() != 1) return nullptr;
  const auto& window = source.expressions[0]->Cast<duckdb::BoundWindowExpression>();
  const bool fits = column->binding.table_index == source.Cast<duckdb::LogicalWindow>().window_index &&
                    window.GetExpressionType() == duckdb::ExpressionType::WINDOW_ROW_NUMBER && !window.orders.empty() &&
                    window.arg_orders.empty() && !has_volatile_expression(source);
  return fits ? &source : nullptr;
}

}  // namespace

void thin_ranked_rows(OperatorPtr& plan) {
  for_each_operator(plan, [](OperatorPtr& op) {
    if (op->type != OperatorType::LOGICAL_FILTER) return;
    for (const ExpressionPtr& condition : op->expressions) {
      const std::optional<UpperBound> limit = upper_bound_in(*condition);
      if (!limit || limit->bound->GetExpressionType() != duckdb::ExpressionType::VALUE_CONSTANT) continue;
      Operator* window = numbering_window(*op->children[0], *limit->value);
      const duckdb::Value& bound = limit->bound->Cast<duckdb::BoundConstantExpression>().value;
      if (window == nullptr || bound.IsNull()) continue;
      const auto ranks = bound.GetValue<std::int64_t>();
      if (ranks < 1 || ranks > kMostRanks) continue;
      OperatorPtr leaders =
          duckdb::make_uniq<LogicalLeaders>(window->expressions[0]->Cast<duckdb::BoundWindowExpression>(), ranks);
      leaders->children.push_back(std::move(window->children[0]));
      window->children[0] = std::move(leaders);
      return;
    }
  });
}

}  // namespace merganser
