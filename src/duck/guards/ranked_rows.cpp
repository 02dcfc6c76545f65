// Makes "the first N rows of each group" cheap without DuckDB's top_n_window_elimination, which is often wrong.
//
// The window and its filter stay. Below them, each thread drops a row once the thread has seen N rows of the same group
// that rank at least as high. The remaining rows still contain a right answer, and are usually so few that sorting them
// costs nothing.
#include <optional>

#include "duck/guards/guard_list.h"
#include "duck/leading_rows.h"
#include "duckdb/execution/physical_plan_generator.hpp"
#include "duckdb/planner/operator/logical_extension_operator.hpp"

namespace merganser {
namespace {

using duckdb::DataChunk;
using duckdb::OperatorResultType;

constexpr std::int64_t kMostRanks = 100;

struct Leaders : duckdb::OperatorState, LeadingRows {
  using LeadingRows::LeadingRows;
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
    if (leaders.is_full() && leaders.release(out)) {
      return OperatorResultType::HAVE_MORE_OUTPUT;
    }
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
  // DuckDB resolves the columns in `expressions`, so the partitions, followed by the orders, are kept there until
  // CreatePlan().
  LogicalLeaders(const duckdb::BoundWindowExpression& window, std::uint32_t ranks) {
    ranking_.ranks = ranks;
    for (const ExpressionPtr& partition : window.partitions) {
      expressions.push_back(partition->Copy());
    }
    if (expressions.empty()) {
      expressions.push_back(constant(0));
    }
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
  if (type != COMPARE_EQUAL && type != COMPARE_LESSTHAN && type != COMPARE_LESSTHANOREQUALTO) {
    return std::nullopt;
  }
  auto& comparison = condition.Cast<duckdb::BoundComparisonExpression>();
  return UpperBound{.value = comparison.left.get(), .bound = comparison.right.get()};
}

// Returns the window whose only function is the row_number() that `value` reads. Returns null unless only projections
// lie between `source` and that window.
Operator* numbering_window(Operator& source, Expression& value) {
  const auto* column = as_column(value);
  if (column == nullptr) {
    return nullptr;
  }
  if (source.type == OperatorType::LOGICAL_PROJECTION && !has_volatile_expression(source)) {
    return numbering_window(*source.children[0], *source.expressions[column->binding.column_index]);
  }
  if (source.type != OperatorType::LOGICAL_WINDOW || source.expressions.size() != 1) {
    return nullptr;
  }
  const auto& window = source.expressions[0]->Cast<duckdb::BoundWindowExpression>();
  const bool fits = column->binding.table_index == source.Cast<duckdb::LogicalWindow>().window_index &&
                    window.GetExpressionType() == duckdb::ExpressionType::WINDOW_ROW_NUMBER && !window.orders.empty() &&
                    window.arg_orders.empty() && !has_volatile_expression(source);
  return fits ? &source : nullptr;
}

}  // namespace

void thin_ranked_rows(OperatorPtr& plan) {
  for_each_operator(plan, [](OperatorPtr& op) {
    if (op->type != OperatorType::LOGICAL_FILTER) {
      return;
    }
    for (const ExpressionPtr& condition : op->expressions) {
      const std::optional<UpperBound> limit = upper_bound_in(*condition);
      if (!limit || limit->bound->GetExpressionType() != duckdb::ExpressionType::VALUE_CONSTANT) {
        continue;
      }
      Operator* window = numbering_window(*op->children[0], *limit->value);
      const duckdb::Value& bound = limit->bound->Cast<duckdb::BoundConstantExpression>().value;
      if (window == nullptr || bound.IsNull()) {
        continue;
      }
      const auto ranks = bound.GetValue<std::int64_t>();
      if (ranks < 1 || ranks > kMostRanks) {
        continue;
      }
      OperatorPtr leaders =
          duckdb::make_uniq<LogicalLeaders>(window->expressions[0]->Cast<duckdb::BoundWindowExpression>(), ranks);
      leaders->children.push_back(std::move(window->children[0]));
      window->children[0] = std::move(leaders);
      return;
    }
  });
}

}  // namespace merganser
