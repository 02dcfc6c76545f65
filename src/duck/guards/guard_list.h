// Lists every guard against a fault of DuckDB 1.5.1. The file that defines a guard says what DuckDB gets wrong.
// guards.cpp and optimizer_passes.cpp apply the guards, in this order. guards.h has the one guard that the client
// calls.
#pragma once

#include "duck/plan_edits.h"
#include "duckdb/main/extension/extension_loader.hpp"

namespace merganser {

// These guards run when a database opens.
void guard_bignum_text(duckdb::ExtensionLoader& catalog);
void guard_casts(duckdb::ExtensionLoader& catalog);
void guard_date_functions(duckdb::ExtensionLoader& catalog);
void guard_geometry_text(duckdb::ExtensionLoader& catalog);
void guard_json_functions(duckdb::ExtensionLoader& catalog);
void guard_list_functions(duckdb::ExtensionLoader& catalog);
void guard_nested_intervals(duckdb::ExtensionLoader& catalog);
void guard_number_functions(duckdb::ExtensionLoader& catalog);
void guard_timestamp_ranges(duckdb::ExtensionLoader& catalog);
void guard_variants(duckdb::ExtensionLoader& catalog);
void guard_lake_extensions(duckdb::ExtensionLoader& catalog);
void register_try_function(duckdb::ExtensionLoader& catalog);

// These guards run on a bound plan, whose subqueries are still correlated.
void guard_correlated_asof(duckdb::Binder& binder, OperatorPtr& plan);
void guard_geometry_filters(duckdb::Binder& binder, OperatorPtr& plan);
void guard_hours_of_day(duckdb::Binder& binder, OperatorPtr& plan);
void guard_nan_ranking(duckdb::Binder& binder, OperatorPtr& plan);
void guard_nested_variants(duckdb::Binder& binder, OperatorPtr& plan);
void guard_settings(duckdb::Binder& binder, OperatorPtr& plan);
void guard_table_changes(duckdb::Binder& binder, OperatorPtr& plan);
// It acts on the plans that are bound after note_upsert() has seen an INSERT … ON CONFLICT.
void guard_upserts(duckdb::Binder& binder, OperatorPtr& plan);
void note_upsert(duckdb::ClientContext& client, const duckdb::SQLStatement& statement);
void guard_window_frames(duckdb::Binder& binder, OperatorPtr& plan);
void guard_try(duckdb::Binder& binder, OperatorPtr& plan);

// These guards run before the optimizer's first pass. guard_flat_plan() applies the other four.
void guard_flat_plan(duckdb::Binder& binder, OperatorPtr& plan);
void guard_asof_conditions(duckdb::Binder& binder, OperatorPtr& plan);
void guard_outer_asof(duckdb::Binder& binder, OperatorPtr& plan);
void guard_set_operations(duckdb::Binder& binder, OperatorPtr& plan);
void guard_volatile_groups(duckdb::Binder& binder, OperatorPtr& plan);

// These guards run between the optimizer's passes, or in place of a pass.
void cut_grouping_chains(duckdb::Binder& binder, OperatorPtr& plan);
void remove_unused_joins(OperatorPtr& plan);
void share_subplans(duckdb::Binder& binder, OperatorPtr& plan);
void guard_top_n_keys(duckdb::ClientContext& client, OperatorPtr& plan);
void distrust_statistics(OperatorPtr& plan);
void split_nested_between(OperatorPtr& plan);
void guard_interval_marks(duckdb::ClientContext& client, OperatorPtr& plan);

// Whether the plan has a shape that one of DuckDB's passes gets wrong. That pass is then left out.
[[nodiscard]] bool misleads_deliminator(OperatorPtr& plan);
[[nodiscard]] bool misleads_empty_result_pullup(OperatorPtr& plan);
[[nodiscard]] bool misleads_window_self_join(OperatorPtr& plan);
[[nodiscard]] bool misleads_unused_columns(OperatorPtr& plan);
[[nodiscard]] bool misleads_limit_pushdown(OperatorPtr& plan);
[[nodiscard]] bool misleads_common_aggregate(OperatorPtr& plan);

// These guards run last of all, on the operators that DuckDB itself will run.
void guard_asof_keys(duckdb::ClientContext& client, OperatorPtr& plan);
void guard_asof_keys(duckdb::ClientContext& client, duckdb::LogicalComparisonJoin& asof);

}  // namespace merganser
