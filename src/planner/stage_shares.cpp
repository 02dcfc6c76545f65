#include "planner/stage_shares.h"

#include <algorithm>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>
#include <set>

namespace merganser {
namespace {

// What the operators above a scan would notice if its rows were read by other segments.
struct Reliance {
  bool on_order = false;
  bool on_stopping = false;  // A segment that stops early would leave the rows that it took unread.
};

bool shows_order_of_rows(const ExpressionPtr& expression) {
  static constexpr auto kInOrderOfArrival = std::to_array<std::string_view>(
      {"first", "last", "any_value", "arbitrary", "list", "array_agg", "string_agg", "group_concat", "listagg"});
  const auto& call = expression->Cast<duckdb::BoundAggregateExpression>();
  return !call.order_bys && std::ranges::count(kInOrderOfArrival, call.function.name) != 0;
}

// docs/correctness.md, "Taking rows of a scan", gives the argument for each operator.
Reliance reliance_below(Operator& op, Reliance above) {
  using enum duckdb::LogicalOperatorType;
  constexpr Reliance kOnEverything{.on_order = true, .on_stopping = true};
  if (const LogicalStep* step = LogicalStep::from(op)) {
    if (std::holds_alternative<SegmentNumberStep>(step->step) || std::holds_alternative<FirstSegmentStep>(step->step)) {
      return kOnEverything;
    }
    above.on_order &= !std::holds_alternative<JoinStep>(step->step);
    return above;
  }
  switch (op.type) {
    case LOGICAL_PROJECTION:
    case LOGICAL_FILTER:
    case LOGICAL_UNNEST:
    case LOGICAL_GET:
    case LOGICAL_UNION:
      return above;
    case LOGICAL_COMPARISON_JOIN:
    case LOGICAL_ASOF_JOIN:
      return {.on_stopping = above.on_stopping};
    case LOGICAL_AGGREGATE_AND_GROUP_BY:
      return {.on_order = std::ranges::any_of(op.expressions, shows_order_of_rows)};
    case LOGICAL_DISTINCT:
      return {.on_order = op.Cast<duckdb::LogicalDistinct>().distinct_type == duckdb::DistinctType::DISTINCT_ON};
    case LOGICAL_ORDER_BY:
    case LOGICAL_TOP_N:
      return {};
    default:
      return kOnEverything;
  }
}

void choose_files(const Fragment& fragment, ScanStep& scan) {
  std::vector<ColumnFilter> filters;
  filters.reserve(scan.filters.size());
  for (const FilterUse& use : scan.filters) {
    filters.push_back({.spec = fragment.filters.at(use.use), .column = use.column});
  }
  scan.choose_files(filters, scan);
}

void add_shares(ScanStep& scan, bool is_free, StageSpec& stage) {
  const std::size_t segments = stage.shares.size();
  scan.number = stage.shares[0].size();
  scan.shares.resize(segments);
  const bool may_be_taken = is_free && !scan.keeps_shares && segments > 1 &&
                            std::ranges::none_of(scan.shares, &std::vector<FileShare>::empty);
  std::set<std::string_view> paths;
  for (std::size_t segment = 0; segment < segments; ++segment) {
    const std::vector<FileShare>& files = scan.shares[segment];
    stage.shares[segment].push_back({.files = files, .may_be_taken = may_be_taken});
    stage.scanned.rows_per_segment[segment] += rows_to_read(files);
    std::ranges::transform(files, std::inserter(paths, paths.end()),
                           [](const FileShare& file) { return std::string_view(file.path); });
  }
  stage.scanned.files_read += paths.size();
  stage.scanned.files_skipped += std::max<std::uint64_t>(scan.files_in_table, paths.size()) - paths.size();
}

void share_scans_below(Operator& op, Reliance above, const Fragment& fragment, StageSpec& stage) {
  LogicalStep* step = LogicalStep::from(op);
  if (auto* scan = step != nullptr ? std::get_if<ScanStep>(&step->step) : nullptr) {
    if (scan->choose_files) {
      choose_files(fragment, *scan);
    }
    return add_shares(*scan, !above.on_order && !above.on_stopping && !stage.is_sample, stage);
  }
  for (const OperatorPtr& child : op.children) {
    share_scans_below(*child, reliance_below(op, above), fragment, stage);
  }
}

}  // namespace

void share_out_scans(Fragment& fragment, int segments, StageSpec& stage) {
  stage.shares.resize(segments);
  stage.scanned.rows_per_segment.resize(segments);
  share_scans_below(*fragment.plan, {.on_order = stage.hold.ordered}, fragment, stage);
  if (stage.scanned.files_read == 0) {
    stage.shares.clear();
  }
}

}  // namespace merganser
