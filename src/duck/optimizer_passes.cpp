#include "duck/optimizer_passes.h"

#include <vector>

#include "duck/guards/guard_list.h"
#include "duck/implied_filters.h"
#include "duck/long_joins.h"
#include "duck/prefix_filters.h"
#include "duck/witness_joins.h"
#include "duckdb/main/config.hpp"
#include "duckdb/optimizer/build_probe_side_optimizer.hpp"
#include "duckdb/optimizer/column_lifetime_analyzer.hpp"
#include "duckdb/optimizer/common_aggregate_optimizer.hpp"
#include "duckdb/optimizer/cse_optimizer.hpp"
#include "duckdb/optimizer/cte_filter_pusher.hpp"
#include "duckdb/optimizer/cte_inlining.hpp"
#include "duckdb/optimizer/deliminator.hpp"
#include "duckdb/optimizer/empty_result_pullup.hpp"
#include "duckdb/optimizer/expression_heuristics.hpp"
#include "duckdb/optimizer/filter_pullup.hpp"
#include "duckdb/optimizer/filter_pushdown.hpp"
#include "duckdb/optimizer/in_clause_rewriter.hpp"
#include "duckdb/optimizer/join_filter_pushdown_optimizer.hpp"
#include "duckdb/optimizer/join_order/join_order_optimizer.hpp"
#include "duckdb/optimizer/late_materialization.hpp"
#include "duckdb/optimizer/limit_pushdown.hpp"
#include "duckdb/optimizer/regex_range_filter.hpp"
#include "duckdb/optimizer/remove_duplicate_groups.hpp"
#include "duckdb/optimizer/remove_unused_columns.hpp"
#include "duckdb/optimizer/sampling_pushdown.hpp"
#include "duckdb/optimizer/statistics_propagator.hpp"
#include "duckdb/optimizer/sum_rewriter.hpp"
#include "duckdb/optimizer/topn_optimizer.hpp"
#include "duckdb/optimizer/unnest_rewriter.hpp"
#include "duckdb/optimizer/window_self_join.hpp"
#include "duckdb/planner/operator/logical_extension_operator.hpp"

namespace merganser {
namespace {

using duckdb::OptimizerType;

class HiddenPlan : public duckdb::LogicalExtensionOperator {
 public:
  explicit HiddenPlan(OperatorPtr hidden) : plan(std::move(hidden)) {}

  duckdb::PhysicalOperator& CreatePlan(duckdb::ClientContext& /*client*/,
                                       duckdb::PhysicalPlanGenerator& /*generator*/) override {
    throw duckdb::InternalException("A plan is still hidden from the optimizer");
  }

  OperatorPtr plan;

 protected:
  void ResolveTypes() override {}
};

// Compressed materialisation runs inside another pass and looks at the database's setting itself, so the setting is
// what must change. No other statement sees that, because each session plans in a database of its own.
class PassesTurnedOff {
 public:
  PassesTurnedOff(duckdb::ClientContext& client, std::span<const OptimizerType> passes)
      : disabled_(duckdb::DBConfig::GetConfig(client).options.disabled_optimizers) {
    for (const OptimizerType pass : passes) {
      if (disabled_.insert(pass).second) {
        added_.push_back(pass);
      }
    }
  }
  PassesTurnedOff(const PassesTurnedOff&) = delete;
  PassesTurnedOff& operator=(const PassesTurnedOff&) = delete;
  PassesTurnedOff(PassesTurnedOff&&) = delete;
  PassesTurnedOff& operator=(PassesTurnedOff&&) = delete;
  ~PassesTurnedOff() {
    for (const OptimizerType pass : added_) {
      disabled_.erase(pass);
    }
  }

 private:
  duckdb::set<OptimizerType>& disabled_;
  std::vector<OptimizerType> added_;
};

// The order is DuckDB's. Two of its passes never run:
// - top_n_window_elimination drops, mixes up and mistypes columns. thin_ranked_rows does its job.
// - row_group_pruner, which only tables in memory use, loses rows under OFFSET, DISTINCT and deletions.
class Passes {
 public:
  Passes(duckdb::Optimizer& optimizer, OperatorPtr& plan)
      : optimizer_(optimizer), client_(optimizer.context), binder_(optimizer.binder), plan_(plan) {}

  void simplify() {
    guard_flat_plan(binder_, plan_);
    if (wants(EXPRESSION_REWRITER)) {
      optimizer_.rewriter.VisitOperator(*plan_);
    }
    if (wants(CTE_INLINING)) {
      apply(duckdb::CTEInlining(optimizer_));
    }
    cut_grouping_chains(binder_, plan_);
    if (wants(SUM_REWRITER)) {
      duckdb::SumRewriterOptimizer(optimizer_).Optimize(plan_);
    }
  }

  void move_filters() {
    // Only DuckDB's own ordering of the joins would gain from the equalities that pulling filters up lets it derive.
    if (!wants(JOIN_ORDER) && has_long_run_of_joins(*plan_)) {
      place_filters_in_long_runs(plan_);
    } else if (wants(FILTER_PULLUP)) {
      rewrite(duckdb::FilterPullup());
    }
    if (wants(FILTER_PUSHDOWN)) {
      add_implied_filters(plan_);
      expose_prefix_filters(client_, plan_);
      duckdb::FilterPushdown pushdown(optimizer_);
      duckdb::unordered_set<duckdb::idx_t> tables_read_above;
      pushdown.CheckMarkToSemi(*plan_, tables_read_above);
      rewrite(pushdown);
    }
    if (wants(CTE_FILTER_PUSHER)) {
      apply(duckdb::CTEFilterPusher(optimizer_));
    }
    if (wants(REGEX_RANGE)) {
      rewrite(duckdb::RegexRangeFilter());
    }
    if (wants(IN_CLAUSE)) {
      rewrite(duckdb::InClauseRewriter(client_, optimizer_));
    }
  }

  void arrange_joins() {
    if (wants(DELIMINATOR)) {
      stop_at_first_witness(binder_, plan_);
    }
    if (wants(DELIMINATOR) && !misleads_deliminator(plan_)) {
      apply(duckdb::Deliminator());
    }
    if (wants(CTE_INLINING)) {
      apply(duckdb::CTEInlining(optimizer_));
    }
    cut_grouping_chains(binder_, plan_);
    if (wants(EMPTY_RESULT_PULLUP) && !misleads_empty_result_pullup(plan_)) {
      apply(duckdb::EmptyResultPullup());
    }
    if (wants(WINDOW_SELF_JOIN) && !misleads_window_self_join(plan_)) {
      apply(duckdb::WindowSelfJoinOptimizer(optimizer_));
    }
    if (wants(JOIN_ORDER)) {
      apply(duckdb::JoinOrderOptimizer(client_));
    }
    if (wants(JOIN_ELIMINATION)) {
      remove_unused_joins(plan_);
    }
    if (wants(UNNEST_REWRITER)) {
      apply(duckdb::UnnestRewriter());
    }
  }

  void remove_repeated_work() {
    if (wants(UNUSED_COLUMNS) && !misleads_unused_columns(plan_)) {
      visit(duckdb::RemoveUnusedColumns(optimizer_));
    }
    if (wants(DUPLICATE_GROUPS)) {
      visit(duckdb::RemoveDuplicateGroups());
    }
    if (wants(COMMON_SUBEXPRESSIONS)) {
      visit(duckdb::CommonSubExpressionOptimizer(binder_));
    }
    if (wants(COLUMN_LIFETIME)) {
      visit(duckdb::ColumnLifetimeAnalyzer(optimizer_, *plan_, true));
    }
    if (wants(BUILD_SIDE_PROBE_SIDE)) {
      visit(duckdb::BuildProbeSideOptimizer(client_, *plan_));
    }
    if (wants(COMMON_SUBPLAN)) {
      share_subplans(binder_, plan_);
    }
  }

  void move_limits() {
    if (wants(LIMIT_PUSHDOWN) && !misleads_limit_pushdown(plan_)) {
      apply(duckdb::LimitPushdown());
    }
    if (wants(SAMPLING_PUSHDOWN)) {
      apply(duckdb::SamplingPushdown());
    }
    if (wants(TOP_N)) {
      apply(duckdb::TopN(client_));
    }
    if (wants(LATE_MATERIALIZATION)) {
      apply(duckdb::LateMaterialization(optimizer_));
    }
    guard_top_n_keys(client_, plan_);
  }

  void use_statistics() {
    if (wants(STATISTICS_PROPAGATION)) {
      distrust_statistics(plan_);
      duckdb::StatisticsPropagator(optimizer_, *plan_).PropagateStatistics(plan_);
    }
    split_nested_between(plan_);
    guard_interval_marks(client_, plan_);
    if (wants(COMMON_AGGREGATE) && !misleads_common_aggregate(plan_)) {
      visit(duckdb::CommonAggregateOptimizer());
    }
    if (wants(COLUMN_LIFETIME)) {
      visit(duckdb::ColumnLifetimeAnalyzer(optimizer_, *plan_, true));
    }
    if (wants(REORDER_FILTER)) {
      rewrite(duckdb::ExpressionHeuristics(optimizer_));
    }
    if (wants(JOIN_FILTER_PUSHDOWN)) {
      visit(duckdb::JoinFilterPushdownOptimizer(optimizer_));
    }
  }

 private:
  using enum duckdb::OptimizerType;

  [[nodiscard]] bool wants(OptimizerType pass) const {
    if (client_.IsInterrupted()) {
      throw duckdb::InterruptException();
    }
    return !optimizer_.OptimizerDisabled(pass);
  }

  void apply(auto&& pass) { plan_ = pass.Optimize(std::move(plan_)); }
  void rewrite(auto&& pass) { plan_ = pass.Rewrite(std::move(plan_)); }
  void visit(auto&& pass) { pass.VisitOperator(*plan_); }

  duckdb::Optimizer& optimizer_;
  duckdb::ClientContext& client_;
  duckdb::Binder& binder_;
  OperatorPtr& plan_;
};

}  // namespace

void run_optimizer_passes(duckdb::Optimizer& optimizer, OperatorPtr& plan, std::span<const OptimizerType> unwanted) {
  const PassesTurnedOff turned_off(optimizer.context, unwanted);
  Passes passes(optimizer, plan);
  passes.simplify();
  passes.move_filters();
  passes.arrange_joins();
  passes.remove_repeated_work();
  passes.move_limits();
  passes.use_statistics();
}

// DuckDB runs no pass on an extension's operator that has no children.
void hide_from_optimizer(OperatorPtr& plan) { plan = duckdb::make_uniq<HiddenPlan>(std::move(plan)); }

void reveal_hidden_plan(OperatorPtr& plan) {
  if (auto* hidden = dynamic_cast<HiddenPlan*>(plan.get())) {
    plan = std::exchange(hidden->plan, nullptr);
  }
}

}  // namespace merganser
