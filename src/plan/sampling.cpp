#include "plan/sampling.h"

namespace merganser {
namespace {

// A sample builds the fragment's tables again, and a row there costs as much as ten that are scanned.
constexpr std::uint64_t kScannedRowsPerRebuiltRow = 128;
constexpr std::uint64_t kFewestRangeRows = 100'000;
constexpr std::int64_t kRangeStride = 61;  // a prime, so as not to fall in step with a filter on a remainder

bool streams_its_input(Operator& op) {
  if (op.children.size() != 1 || std::ranges::any_of(op.expressions, &Expression::IsVolatile)) return false;
  const LogicalStep* step = LogicalStep::from(op);
  if (step == nullptr) {
    return op.type == duckdb::LogicalOperatorType::LOGICAL_PROJECTION ||
           op.type == duckdb::LogicalOperatorType::LOGICAL_FILTER;
  }
  if (const auto* join = std::get_if<JoinStep>(&step->step)) {
    return !join->spec.keys.empty() && !adapt::traits(join->spec.type).settles_build;
  }
  return std::holds_alternative<FilterStep>(step->step);
}

std::optional<SamplePlan> thin(LogicalStep& source) {
  if (const auto* range = std::get_if<RangeStep>(&source.step); range != nullptr && range->count >= kFewestRangeRows) {
    const RangeStep thinned{
        .start = range->start, .increment = range->increment * kRangeStride, .count = range->count / kRangeStride};
    return SamplePlan{
        .source = &source, .thinned = thinned, .source_rows = range->count, .sampled_rows = thinned.count};
  }
  const auto* scan = std::get_if<ScanStep>(&source.step);
  if (scan == nullptr) return std::nullopt;
  std::uint64_t rows = 0;
  for (const std::vector<FileShare>& share : scan->sample) {
    for (const FileShare& stretch : share) rows += stretch.end_row - stretch.first_row;
  }
  if (rows == 0) return std::nullopt;
  const ScanStep thinned{
      .is_parquet = true, .scan = scan->scan, .shares = scan->sample, .filters = scan->filters, .rows = rows};
  return SamplePlan{.source = &source, .thinned = thinned, .source_rows = scan->rows, .sampled_rows = rows};
}

}  // namespace

std::optional<SamplePlan> plan_sample(Fragment& rows, int segments) {
  Operator* op = rows.plan.get();
  while (streams_its_input(*op)) op = op->children[0].get();
  LogicalStep* source = LogicalStep::from(*op);
  std::optional<SamplePlan> sample = source != nullptr ? thin(*source) : std::nullopt;
  std::uint64_t rebuilt_rows = 0;
  for (const HeldPtr& build : rows.holds) rebuilt_rows += build->rows;
  const bool is_cheap = sample && rebuilt_rows * kScannedRowsPerRebuiltRow <= sample->source_rows / segments;
  return is_cheap ? sample : std::nullopt;
}

}  // namespace merganser
