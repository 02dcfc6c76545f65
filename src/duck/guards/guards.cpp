#include "duck/guards/guards.h"

#include <array>

#include "duck/average_function.h"
#include "duck/guards/guard_list.h"
#include "duck/optimizer_passes.h"
#include "duck/ranked_rows.h"
#include "duckdb/main/config.hpp"
#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/planner/planner_extension.hpp"
#include "duckdb/planner/subquery/flatten_dependent_join.hpp"

namespace merganser {
namespace {

constexpr std::array kCatalogGuards{
    guard_bignum_text,        guard_casts,          guard_date_functions,   guard_geometry_text,
    guard_json_functions,     guard_list_functions, guard_nested_intervals, guard_number_functions,
    guard_timestamp_ranges,   guard_variants,       guard_lake_extensions,  register_try_function,
    register_average_function};

// guard_try comes last, as it hides the expressions inside a TRY from the others.
constexpr std::array kBoundPlanGuards{
    guard_correlated_asof, guard_geometry_filters, guard_hours_of_day, guard_nan_ranking,   guard_nested_variants,
    guard_settings,        guard_table_changes,    guard_upserts,      guard_window_frames, guard_try};

constexpr std::array kFlatPlanGuards{guard_asof_conditions, guard_outer_asof, guard_set_operations,
                                     guard_volatile_groups};

void after_binding(duckdb::PlannerExtensionInput& input, duckdb::BoundStatement& statement) {
  OperatorPtr& plan = statement.plan;
  // The statement inside a PREPARE or an EXECUTE has already been bound, and guarded, as a statement of its own.
  if (!plan || plan->type == OperatorType::LOGICAL_PREPARE || plan->type == OperatorType::LOGICAL_EXECUTE) {
    return;
  }
  for (const auto guard : kBoundPlanGuards) {
    guard(input.binder, plan);
  }

  // If a user disabled the optimizer's extension hooks, DuckDB's faulty passes would run.
  // The queries on a segment share this set, and even erasing nothing would write to it.
  if (auto& disabled = duckdb::DBConfig::GetConfig(input.context).options.disabled_optimizers;
      disabled.contains(duckdb::OptimizerType::EXTENSION)) {
    disabled.erase(duckdb::OptimizerType::EXTENSION);
  }
  if (duckdb::ClientConfig::GetConfig(input.context).enable_optimizer) {
    return;
  }
  // After PRAGMA disable_optimizer no later hook is called, but the operators have the same faults.
  plan = duckdb::FlattenDependentJoins::DecorrelateIndependent(input.binder, std::move(plan));
  guard_flat_plan(input.binder, plan);
  guard_interval_marks(input.context, plan);
  guard_asof_keys(input.context, plan);
}

void before_optimizing(duckdb::OptimizerExtensionInput& input, OperatorPtr& plan) {
  // A plan of one operator either has nothing to optimise, or has been optimised and hidden by an earlier hook.
  if (plan->children.empty()) {
    return;
  }
  run_optimizer_passes(input.optimizer, plan, {});
  hide_from_optimizer(plan);
}

void after_optimizing(duckdb::OptimizerExtensionInput& input, OperatorPtr& plan) {
  reveal_hidden_plan(plan);
  guard_asof_keys(input.context, plan);
  if (!input.optimizer.OptimizerDisabled(duckdb::OptimizerType::TOP_N_WINDOW_ELIMINATION)) {
    thin_ranked_rows(plan);
  }
}

}  // namespace

void guard_flat_plan(duckdb::Binder& binder, OperatorPtr& plan) {
  for (const auto guard : kFlatPlanGuards) {
    guard(binder, plan);
  }
}

void install_guards(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader catalog(database, "merganser");
  for (const auto guard : kCatalogGuards) {
    guard(catalog);
  }

  duckdb::PlannerExtension planner_hook;
  planner_hook.post_bind_function = after_binding;
  duckdb::PlannerExtension::Register(database.config, std::move(planner_hook));

  duckdb::OptimizerExtension optimizer_hook;
  optimizer_hook.pre_optimize_function = before_optimizing;
  optimizer_hook.optimize_function = after_optimizing;
  duckdb::OptimizerExtension::Register(database.config, std::move(optimizer_hook));
}

}  // namespace merganser
