#include "planner/sampling.h"

#include <duckdb/planner/operator/logical_set_operation.hpp>

namespace merganser {
namespace {

// A sample builds the fragment's tables again, and a row there costs as much as ten that are scanned.
constexpr std::uint64_t kScannedRowsPerRebuiltRow = 128;

bool streams_its_input(Operator& op) {
  if (op.children.size() != 1 || std::ranges::any_of(op.expressions, &Expression::IsVolatile)) {
    return false;
  }
  const LogicalStep* step = LogicalStep::from(op);
  if (step == nullptr) {
    return op.type == duckdb::LogicalOperatorType::LOGICAL_PROJECTION ||
           op.type == duckdb::LogicalOperatorType::LOGICAL_FILTER;
  }
  if (const auto* join = std::get_if<JoinStep>(&step->step)) {
    return !join->spec.keys.empty() && !adapt::traits(join->spec.type).settles_build;
  }
  return std::holds_alternative<FilterStep>(step->step) || std::holds_alternative<CountStep>(step->step);
}

bool add_scan(LogicalStep& source, SamplePlan& sample) {
  const auto* scan = std::get_if<ScanStep>(&source.step);
  if (scan == nullptr || !scan->sample) {
    return false;
  }
  ScanStep thinned = *scan->sample;
  thinned.kind = scan->kind;
  thinned.filters = scan->filters;
  sample.source_rows += scan->rows;
  sample.sampled_rows += thinned.rows;
  sample.stand_ins.emplace_back(&source, std::move(thinned));
  return true;
}

// Whether every scan that feeds `top` could be thinned.
bool add_scans(Operator& top, SamplePlan& sample) {
  Operator* op = &top;
  while (streams_its_input(*op)) {
    op = op->children[0].get();
  }
  if (op->type == duckdb::LogicalOperatorType::LOGICAL_UNION && op->Cast<duckdb::LogicalSetOperation>().setop_all) {
    return std::ranges::all_of(op->children, [&](const OperatorPtr& branch) { return add_scans(*branch, sample); });
  }
  LogicalStep* source = LogicalStep::from(*op);
  return source != nullptr && add_scan(*source, sample);
}

}  // namespace

std::optional<SamplePlan> plan_sample(Fragment& rows, int segments) {
  SamplePlan sample;
  if (!add_scans(*rows.plan, sample)) {
    return std::nullopt;
  }
  std::uint64_t rebuilt_rows = 0;
  for (const StageOutputPtr& build : rows.holds) {
    rebuilt_rows += build->rows;
  }
  if (rebuilt_rows * kScannedRowsPerRebuiltRow > sample.source_rows / segments) {
    return std::nullopt;
  }
  return sample;
}

}  // namespace merganser
