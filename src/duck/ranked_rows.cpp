#include "duck/ranked_rows.h"

#include "duck/leading_rows.h"
#include "duckdb/planner/operator/logical_extension_operator.hpp"

namespace merganser {
namespace {

using duckdb::DataChunk;
using duckdb::OperatorResultType;

constexpr std::int64_t kMostRanks = 1000;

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
  // DuckDB resolves the columns in `expressions`, so the function is kept there.
  LogicalLeaders(const Expression& function, std::uint32_t ranks) : ranks_(ranks) {
    expressions.push_back(function.Copy());
  }

  [[nodiscard]] std::string GetName() const override { return "LEADING_ROWS"; }
  [[nodiscard]] bool SupportSerialization() const override { return false; }
  duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override { return children[0]->GetColumnBindings(); }

  duckdb::PhysicalOperator& CreatePlan(duckdb::ClientContext& /*client*/,
                                       duckdb::PhysicalPlanGenerator& generator) override {
    return plan_leading_rows(*expressions[0], ranks_, generator.CreatePlan(*children[0]), generator);
  }

 protected:
  void ResolveTypes() override { types = children[0]->types; }

 private:
  std::uint32_t ranks_;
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

// Returns the window whose only function is the row_number() or rank() that `value` reads. Returns null unless only
// projections lie between `source` and that window.
Operator* numbering_window(Operator& source, Expression& value) {
  const auto* column = as_column(value);
  const auto* position = dynamic_cast<const duckdb::BoundReferenceExpression*>(&value);
  if ((column == nullptr && position == nullptr) || has_volatile_expression(source)) {
    return nullptr;
  }
  if (source.type == OperatorType::LOGICAL_PROJECTION) {
    const duckdb::idx_t index = column != nullptr ? column->binding.column_index : position->index;
    return numbering_window(*source.children[0], *source.expressions[index]);
  }
  if (source.type != OperatorType::LOGICAL_WINDOW || source.expressions.size() != 1) {
    return nullptr;
  }
  const auto& window = source.expressions[0]->Cast<duckdb::BoundWindowExpression>();
  const bool is_read = column != nullptr
                           ? column->binding.table_index == source.Cast<duckdb::LogicalWindow>().window_index
                           : position->index + 1 == source.types.size();
  const bool numbers = window.GetExpressionType() == duckdb::ExpressionType::WINDOW_ROW_NUMBER ||
                       (window.GetExpressionType() == duckdb::ExpressionType::WINDOW_RANK &&
                        std::ranges::all_of(window.orders, ties_have_one_sort_key));
  return is_read && numbers && !window.orders.empty() && window.arg_orders.empty() ? &source : nullptr;
}

}  // namespace

bool ties_have_one_sort_key(const duckdb::BoundOrderByNode& order) {
  const duckdb::LogicalType& type = order.expression->return_type;
  return !type.IsNested() && type.id() != duckdb::LogicalTypeId::INTERVAL &&
         type.id() != duckdb::LogicalTypeId::TIME_TZ;
}

std::optional<RankLimit> rank_limit_of(Operator& filter) {
  if (filter.type != OperatorType::LOGICAL_FILTER) {
    return std::nullopt;
  }
  for (const ExpressionPtr& condition : filter.expressions) {
    const std::optional<UpperBound> limit = upper_bound_in(*condition);
    if (!limit || limit->bound->GetExpressionType() != duckdb::ExpressionType::VALUE_CONSTANT) {
      continue;
    }
    Operator* window = numbering_window(*filter.children[0], *limit->value);
    const duckdb::Value& bound = limit->bound->Cast<duckdb::BoundConstantExpression>().value;
    if (window != nullptr && !bound.IsNull() && bound >= 1 && bound <= kMostRanks) {
      return RankLimit{.window = window, .ranks = bound.GetValue<std::uint32_t>()};
    }
  }
  return std::nullopt;
}

duckdb::PhysicalOperator& plan_leading_rows(const Expression& function, std::uint32_t ranks,
                                            duckdb::PhysicalOperator& input, duckdb::PhysicalPlanGenerator& generator) {
  const auto& window = function.Cast<duckdb::BoundWindowExpression>();
  Ranking ranking;
  ranking.ranks = ranks;
  ranking.keeps_ties = window.GetExpressionType() == duckdb::ExpressionType::WINDOW_RANK;
  for (const ExpressionPtr& partition : window.partitions) {
    ranking.partitions.push_back(partition->Copy());
  }
  if (ranking.partitions.empty()) {
    ranking.partitions.push_back(constant(0));
  }
  for (const duckdb::BoundOrderByNode& order : window.orders) {
    ranking.orders.push_back(order.expression->Copy());
    ranking.directions.emplace_back(order.type, order.null_order);
  }
  return generator.Make<PhysicalLeaders>(input, std::move(ranking));
}

void thin_ranked_rows(OperatorPtr& plan) {
  for_each_operator(plan, [](OperatorPtr& op) {
    if (const std::optional<RankLimit> limit = rank_limit_of(*op)) {
      OperatorPtr leaders = duckdb::make_uniq<LogicalLeaders>(*limit->window->expressions[0], limit->ranks);
      leaders->children.push_back(std::move(limit->window->children[0]));
      limit->window->children[0] = std::move(leaders);
    }
  });
}

}  // namespace merganser
