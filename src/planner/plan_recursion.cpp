// Recursive CTEs. Each step that has much to do is planned as a query of its own, on all segments. DuckDB's loop on one
// segment takes the rest. docs/correctness.md, "Recursion", has the argument.
#include <format>

#include "adapt/cost_model.h"
#include "duck/plan_edits.h"
#include "duck/serialization.h"
#include "duckdb/planner/operator/list.hpp"
#include "planner/planner.h"
#include "planner/region/safe_expressions.h"
#include "planner/splitter.h"

namespace merganser {
namespace {

using duckdb::LogicalRecursiveCTE;

// DuckDB's loop builds each join's table anew in every step, so its time follows all the rows that a step reads.
constexpr double kStepRowNs = 40;
constexpr double kStagesOfAStep = 3;
// A smaller recursion gets no trial step to see whether it grows.
constexpr std::uint64_t kFewestRowsToTry = 1000;
// The profile has stages and joins for each step.
constexpr int kMostSpreadSteps = 500;
constexpr std::size_t kMostHoldsOfSteps = 32;

bool reads_cte(const Operator& op, idx_t cte) {
  return op.type == duckdb::LogicalOperatorType::LOGICAL_CTE_REF && op.Cast<duckdb::LogicalCTERef>().cte_index == cte;
}

// Whether the operator's rows for a set of the CTE's rows are just the union of its rows for each of them.
bool works_row_by_row(Operator& op, idx_t cte) {
  using enum duckdb::LogicalOperatorType;
  const auto reads = [cte](const OperatorPtr& child) {
    return any_operator(*child, [cte](const Operator& below) { return reads_cte(below, cte); });
  };
  bool is_volatile = false;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      op, [&](ExpressionPtr* each) { is_volatile |= (*each)->IsVolatile(); });
  if (reads_cte(op, cte) || is_volatile || std::ranges::count_if(op.children, reads) != 1) {
    return reads_cte(op, cte);
  }
  const auto input = std::ranges::find_if(op.children, reads);
  const bool is_left = input == op.children.begin();
  bool passes = op.type == LOGICAL_PROJECTION || op.type == LOGICAL_FILTER || op.type == LOGICAL_UNNEST ||
                op.type == LOGICAL_CROSS_PRODUCT;
  if (op.type == LOGICAL_COMPARISON_JOIN || op.type == LOGICAL_ANY_JOIN) {
    using enum duckdb::JoinType;
    const duckdb::JoinType type = op.Cast<duckdb::LogicalJoin>().join_type;
    passes = type == INNER || (is_left ? type == LEFT || type == SEMI || type == ANTI || type == MARK
                                       : type == RIGHT || type == RIGHT_SEMI || type == RIGHT_ANTI);
  }
  return passes && works_row_by_row(**input, cte);
}

bool can_spread_steps(const LogicalRecursiveCTE& cte) {
  return cte.key_targets.empty() && !cte.ref_recurring &&
         (cte.union_all ||
          (std::ranges::all_of(cte.types, groups_exactly) && works_row_by_row(*cte.children[1], cte.table_index)));
}

OperatorPtr reading(Operator& like, const std::string& name, const StageOutputPtr& rows) {
  OperatorPtr held = duckdb::make_uniq<LogicalHeldRows>(like, name, rows);
  held->SetEstimatedCardinality(rows->rows);
  return held;
}

// Held rows cannot be serialised, so each operator is copied without its children.
OperatorPtr copy_of_step(Operator& op, const LogicalRecursiveCTE& cte, const StageOutputPtr& latest,
                         duckdb::ClientContext& client) {
  if (const LogicalHeldRows* held = LogicalHeldRows::from(op)) {
    return reading(op, held->name, held->output);
  }
  if (reads_cte(op, cte.table_index)) {
    return reading(op, cte.ctename, latest);
  }
  duckdb::vector<OperatorPtr> children = std::exchange(op.children, {});
  const Bytes alone = serialize_plan(op);
  op.children = std::move(children);
  OperatorPtr copy;
  deserialize(client, alone, [&](duckdb::Deserializer& in) { copy = Operator::Deserialize(in); });
  for (const OperatorPtr& child : op.children) {
    copy->children.push_back(copy_of_step(*child, cte, latest, client));
  }
  copy->types = op.types;
  copy->SetEstimatedCardinality(std::max(op.estimated_cardinality, latest->rows));
  return copy;
}

OperatorPtr set_operation(duckdb::LogicalOperatorType type, const Types& types, duckdb::vector<OperatorPtr> sides) {
  const idx_t estimate = sides[0]->estimated_cardinality;
  OperatorPtr set = duckdb::make_uniq<duckdb::LogicalSetOperation>(0, types.size(), std::move(sides), type,
                                                                   type == duckdb::LogicalOperatorType::LOGICAL_UNION);
  set->types = types;
  set->SetEstimatedCardinality(estimate);
  return set;
}

Fragment rows_of_steps(const std::vector<StageOutputPtr>& steps) {
  std::vector<Fragment> branches(steps.size());
  std::ranges::transform(steps, branches.begin(), read_in_place);
  return branches.size() == 1 ? std::move(branches[0]) : union_of(std::move(branches));
}

OperatorPtr without_earlier_rows(OperatorPtr step, LogicalRecursiveCTE& cte, const std::vector<StageOutputPtr>& steps) {
  duckdb::vector<OperatorPtr> earlier;
  for (const StageOutputPtr& rows : steps) {
    earlier.push_back(reading(cte, cte.ctename, rows));
  }
  duckdb::vector<OperatorPtr> sides;
  sides.push_back(std::move(step));
  sides.push_back(earlier.size() == 1
                      ? std::move(earlier[0])
                      : set_operation(duckdb::LogicalOperatorType::LOGICAL_UNION, cte.types, std::move(earlier)));
  return set_operation(duckdb::LogicalOperatorType::LOGICAL_EXCEPT, cte.types, std::move(sides));
}

// Holds what does not depend on the recursion, and returns how many rows that is.
std::uint64_t hold_fixed_inputs(Planner& planner, OperatorPtr& op) {
  if (!is_self_contained(*op)) {
    std::uint64_t rows = 0;
    for (OperatorPtr& child : op->children) {
      rows += hold_fixed_inputs(planner, child);
    }
    return rows;
  }
  if (LogicalHeldRows::from(*op) == nullptr) {
    auto held = duckdb::make_uniq<LogicalHeldRows>(*op, "input of a recursion");
    held->output = planner.stages().hold(planner.plan(std::move(op)), {.ordered = true}, held->name);
    op = std::move(held);
  }
  return LogicalHeldRows::from(*op)->output->rows;
}

// With UNION, a spread step also reads the `earlier_rows`, to leave those out.
bool is_worth_a_spread_step(Planner& planner, std::uint64_t rows, std::uint64_t earlier_rows) {
  const adapt::Cluster cluster = planner.stages().cluster();
  const double spread_rows = static_cast<double>(rows) + (static_cast<double>(earlier_rows) / 4);
  const double spared = static_cast<double>(rows) - (spread_rows / cluster.segments);
  return adapt::worth_switching(planner.settings().policy,
                                adapt::shared_ms(spared * kStepRowNs, cluster) / kStagesOfAStep);
}

}  // namespace

Fragment Planner::plan_recursion(OperatorPtr op) {
  auto& cte = op->Cast<LogicalRecursiveCTE>();
  if (stages().segments() == 1 || has_limit_ || is_self_contained(*op->children[1]) || !can_spread_steps(cte)) {
    return recurse_on_one_segment(std::move(op));
  }
  hold_fixed_inputs(*this, op->children[0]);
  const std::uint64_t fixed_rows = hold_fixed_inputs(*this, op->children[1]);
  std::vector<StageOutputPtr> steps{LogicalHeldRows::from(*op->children[0])->output};
  std::uint64_t all_rows = steps[0]->rows;
  bool is_growing = true;
  for (int step = 1; steps[0]->is_counted && step <= kMostSpreadSteps; ++step) {
    const std::uint64_t latest_rows = steps.back()->rows;
    const std::uint64_t rows = fixed_rows + latest_rows;
    if (latest_rows == 0 && step > 1) {
      return rows_of_steps(steps);
    }
    if (!(is_growing && rows >= kFewestRowsToTry) &&
        !is_worth_a_spread_step(*this, rows, cte.union_all ? 0 : all_rows)) {
      break;
    }
    if (step == 1 && !cte.union_all) {
      OperatorPtr distinct = duckdb::make_uniq<duckdb::LogicalDistinct>(column_refs(op->types, op->types.size()),
                                                                        duckdb::DistinctType::DISTINCT);
      distinct->types = op->types;
      steps[0] =
          stages().hold(this->distinct(read_in_place(steps[0]), std::move(distinct)), {}, "start of " + cte.ctename);
    }
    OperatorPtr next = copy_of_step(*op->children[1], cte, steps.back(), client_);
    next = cte.union_all ? std::move(next) : without_earlier_rows(std::move(next), cte, steps);
    number_joins(*next);
    StageOutputPtr latest = stages().hold(plan(std::move(next)), {}, std::format("step {} of {}", step, cte.ctename));
    if (steps.size() == kMostHoldsOfSteps) {
      steps = {stages().hold(rows_of_steps(steps), {}, "earlier steps of " + cte.ctename)};
    }
    is_growing = latest->rows > latest_rows + (latest_rows / 2);
    all_rows += steps.emplace_back(std::move(latest))->rows;
  }

  // With UNION, DuckDB's loop has to know all the rows so far.
  if (!cte.union_all && steps.size() > 1) {
    steps = {stages().hold(rows_of_steps(steps), {}, "earlier steps of " + cte.ctename)};
  }
  op->children[0] = reading(cte, cte.ctename, steps.back());
  steps.pop_back();
  if (steps.empty()) {
    return recurse_on_one_segment(std::move(op));
  }
  std::vector<Fragment> branches;
  branches.push_back(rows_of_steps(steps));
  branches.push_back(recurse_on_one_segment(std::move(op)));
  return union_of(std::move(branches));
}

Fragment Planner::recurse_on_one_segment(OperatorPtr op) {
  Fragment whole{.placement = on_first_segment()};
  hold_recursion_inputs(*op, whole);
  note_one_segment(*op);
  whole.plan = std::move(op);
  return whole;
}

// What does not depend on the recursion runs once, on all segments. DuckDB runs the rest, with its own joins.
void Planner::hold_recursion_inputs(Operator& op, Fragment& whole) {
  const auto count = [](OperatorPtr& rows, JoinId join, CountStep::Target target) {
    const Types types = rows->types;
    const idx_t estimate = rows->estimated_cardinality;
    rows = make_step(CountStep{.target = target, .id = join}, types, "", std::move(rows));
    rows->SetEstimatedCardinality(estimate);
  };
  for (OperatorPtr& child : op.children) {
    if (is_self_contained(*child)) {
      Fragment rows = gather(plan(std::move(child)), "input of a recursion");
      child = whole.absorb(read_in_place(stages().hold(std::move(rows), {.ordered = true}, "input of a recursion")));
      continue;
    }
    hold_recursion_inputs(*child, whole);
    if (!is_join(*child)) {
      continue;
    }
    const JoinId join = id_of(*child);
    listener().join_left_as_planned(join, Motion::kLocal, "it is part of a recursion, which runs on one segment");
    count(child->children[0], join, CountStep::Target::kJoinProbe);
    count(child->children[1], join, CountStep::Target::kJoinBuild);
    count(child, join, CountStep::Target::kJoinOutput);
  }
}

}  // namespace merganser
