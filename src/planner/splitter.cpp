#include "planner/splitter.h"

#include "duck/plan_edits.h"
#include "duckdb/execution/column_binding_resolver.hpp"
#include "duckdb/optimizer/optimizer.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "planner/shippable.h"
#include "planner/table_names.h"
#include "scan/scan_kinds.h"
#include "scan/shares/scan_names.h"
#include "stage/two_phase.h"

namespace merganser {
namespace {

using duckdb::LogicalOperatorType;

// DuckDB estimates while it orders the joins. Where that is turned off, it is done here, with its guess for a filter.
void fill_estimates(duckdb::ClientContext& client, Operator& op) {
  constexpr idx_t kRowsPerKeptRow = 5;
  for (OperatorPtr& child : op.children) {
    fill_estimates(client, *child);
  }
  if (duckdb::Optimizer::OptimizerDisabled(client, duckdb::OptimizerType::JOIN_ORDER)) {
    op.has_estimated_cardinality = false;  // other passes leave zeros
  }
  if (op.has_estimated_cardinality) {
    return;
  }
  const idx_t rows = op.EstimateCardinality(client);
  const bool filters =
      op.type == LogicalOperatorType::LOGICAL_FILTER ||
      (op.type == LogicalOperatorType::LOGICAL_GET && !op.Cast<duckdb::LogicalGet>().table_filters.filters.empty());
  op.SetEstimatedCardinality(filters ? (rows + kRowsPerKeptRow - 1) / kRowsPerKeptRow : rows);
}

bool refers_outside(const Operator& op, std::vector<idx_t>& ctes, bool has_outer_query) {
  if (op.type == LogicalOperatorType::LOGICAL_DELIM_GET) {
    return !has_outer_query;
  }
  if (op.type == LogicalOperatorType::LOGICAL_CTE_REF) {
    return std::ranges::count(ctes, op.Cast<duckdb::LogicalCTERef>().cte_index) == 0;
  }
  // Indexes are unique, so one that has gone out of scope does no harm.
  if (const auto* cte = dynamic_cast<const duckdb::LogicalCTE*>(&op)) {
    ctes.push_back(cte->table_index);
  }
  for (std::size_t i = 0; i < op.children.size(); ++i) {
    const bool is_subquery = op.type == LogicalOperatorType::LOGICAL_DELIM_JOIN &&
                             op.Cast<duckdb::LogicalComparisonJoin>().delim_flipped == (i == 0);
    if (refers_outside(*op.children[i], ctes, has_outer_query || is_subquery)) {
      return true;
    }
  }
  return false;
}

// The resolver does not look under a table function, as DuckDB plans that child on its own.
void resolve_under_functions(Operator& op) {
  for (const OperatorPtr& child : op.children) {
    if (op.type == LogicalOperatorType::LOGICAL_GET) {
      duckdb::ColumnBindingResolver().VisitOperator(*child);
    }
    resolve_under_functions(*child);
  }
}

bool only_passes_rows_on(const Operator& op) {
  return op.type == LogicalOperatorType::LOGICAL_PROJECTION || op.type == LogicalOperatorType::LOGICAL_EXPLAIN ||
         op.type == LogicalOperatorType::LOGICAL_EXECUTE;
}

// DuckDB keeps such states outside memory_limit.
bool has_growing_groups(const duckdb::LogicalAggregate& aggregate) {
  return !aggregate.groups.empty() && !has_plain_states(aggregate);
}

const Operator* below_projections(const Operator* op) {
  while (op->type == LogicalOperatorType::LOGICAL_PROJECTION) {
    op = op->children[0].get();
  }
  return op;
}

// The segments would need every file's footer, where the coordinator's DuckDB stops in the first file.
bool peeks_at_remote_files(const Operator& op) {
  constexpr idx_t kMostRowsOfAPeek = 100'000;
  const auto* limit = dynamic_cast<const duckdb::LogicalLimit*>(below_projections(&op));
  if (limit == nullptr || limit->limit_val.Type() != duckdb::LimitNodeType::CONSTANT_VALUE ||
      limit->limit_val.GetConstantValue() > kMostRowsOfAPeek ||
      limit->offset_val.Type() != duckdb::LimitNodeType::UNSET) {
    return false;
  }
  const auto* get = dynamic_cast<const duckdb::LogicalGet*>(below_projections(limit->children[0].get()));
  return get != nullptr && get->table_filters.filters.empty() && reads_remote_files(*get);
}

class Splitter {
 public:
  Splitter(duckdb::ClientContext& client, const SplitOptions& options) : client_(client), options_(options) {}

  // For an operator that has stayed on the coordinator so far.
  void place(OperatorPtr& op) {
    if (op->type == LogicalOperatorType::LOGICAL_PREPARE || !is_worth_shipping(*op)) {
      return;
    }
    if (ships(*op) && is_self_contained(*op)) {
      return distribute(op, false);
    }
    // A part runs once, and a recursion would run it again.
    if (op->type == LogicalOperatorType::LOGICAL_RECURSIVE_CTE) {
      return;
    }
    const int parts_before = parts_;
    for (OperatorPtr& child : op->children) {
      place(child);
    }
    if (parts_ > parts_before && !only_passes_rows_on(*op)) {
      options_.stays(*op);
    }
  }

  void distribute(OperatorPtr& op, bool is_whole_plan) {
    ++parts_;
    DistributedPart part;
    cut_inputs(op, part);
    op->ResolveOperatorTypes();
    fill_estimates(client_, *op);
    part.bindings = op->GetColumnBindings();
    duckdb::ColumnBindingResolver().VisitOperator(*op);
    resolve_under_functions(*op);
    part.plan = std::move(op);
    op = options_.replace(std::move(part), is_whole_plan);
  }

 private:
  [[nodiscard]] bool is_worth_shipping(const Operator& root) const {
    if (options_.one_segment) {
      return gains_on_one_segment(root);
    }
    if (peeks_at_remote_files(root)) {
      return false;
    }
    return any_operator(root, [](const Operator& op) {
      if (op.type != LogicalOperatorType::LOGICAL_GET) {
        return is_join(op);
      }
      return kind_of_scan(op.Cast<duckdb::LogicalGet>()) != nullptr;
    });
  }

  // An operator can go if it can itself, and each child can go or can be an input.
  bool ships(Operator& op) {
    if (const auto known = ships_.find(&op); known != ships_.end()) {
      return known->second;
    }
    return ships_[&op] = can_ship(client_, op) && std::ranges::all_of(op.children, [&](const OperatorPtr& child) {
                           return ships(*child) || is_self_contained(*child);
                         });
  }

  void cut_inputs(OperatorPtr& op, DistributedPart& part) {
    if (ships(*op)) {
      fix_query_constants(client_, *op);
      for (OperatorPtr& child : op->children) {
        cut_inputs(child, part);
      }
      return;
    }
    op->ResolveOperatorTypes();
    fill_estimates(client_, *op);
    auto placeholder = duckdb::make_uniq<LogicalHeldRows>(*op, tables_read_by(*op, nullptr));
    part.placeholders.push_back(placeholder.get());
    place(op);
    part.inputs.push_back(std::exchange(op, std::move(placeholder)));
  }

  duckdb::ClientContext& client_;
  const SplitOptions& options_;
  std::unordered_map<const Operator*, bool> ships_;
  int parts_ = 0;
};

}  // namespace

LogicalHeldRows::LogicalHeldRows(Operator& replaced, std::string shown_as, StageOutputPtr rows)
    : output(std::move(rows)),
      name(std::move(shown_as)),
      bindings_(replaced.GetColumnBindings()),
      held_types_(replaced.types) {
  types = held_types_;
  SetEstimatedCardinality(replaced.estimated_cardinality);
}

duckdb::PhysicalOperator& LogicalHeldRows::CreatePlan(duckdb::ClientContext& /*client*/,
                                                      duckdb::PhysicalPlanGenerator& /*generator*/) {
  throw duckdb::InternalException("Held rows can be read only through a step");
}

void split_plan(duckdb::ClientContext& client, OperatorPtr& plan, const SplitOptions& options) {
  Splitter splitter(client, options);
  if (options.whole_plan) {
    return splitter.distribute(plan, true);
  }
  splitter.place(plan);
}

bool is_self_contained(const Operator& op) {
  std::vector<idx_t> ctes;
  return !refers_outside(op, ctes, false);
}

bool is_join(const Operator& op) {
  return op.type == LogicalOperatorType::LOGICAL_CROSS_PRODUCT ||
         dynamic_cast<const duckdb::LogicalJoin*>(&op) != nullptr;
}

bool needs_shared_resources(const Operator& root, bool one_segment) {
  const auto is_shared_scan = [](const Operator& op) {
    return op.type == LogicalOperatorType::LOGICAL_GET && kind_of_scan(op.Cast<duckdb::LogicalGet>()) != nullptr;
  };
  const auto does_work = [&](const Operator& op) {
    return op.type != LogicalOperatorType::LOGICAL_GET && op.type != LogicalOperatorType::LOGICAL_LIMIT &&
           !only_passes_rows_on(op) && (op.type != LogicalOperatorType::LOGICAL_FILTER || !one_segment);
  };
  return any_operator(root, is_shared_scan) && any_operator(root, does_work);
}

bool gains_on_one_segment(const Operator& root) {
  const auto is_fast_scan = [](const Operator& op) {
    const ScanKind* kind =
        op.type == LogicalOperatorType::LOGICAL_GET ? kind_of_scan(op.Cast<duckdb::LogicalGet>()) : nullptr;
    return kind != nullptr && kind->outruns_duckdb;
  };
  return any_operator(root, [&](const Operator& op) {
    return is_join(op) || (op.type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY &&
                           (has_growing_groups(op.Cast<duckdb::LogicalAggregate>()) || any_operator(op, is_fast_scan)));
  });
}

}  // namespace merganser
