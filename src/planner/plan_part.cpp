#include "planner/plan_part.h"

#include "planner/planner.h"

namespace merganser {
namespace {

void write_rows(StageRunner& runner, Fragment rows, const WriteRequest& request) {
  HoldSpec spec{.ordered = request.key_columns.empty()};
  for (const Column column : request.key_columns) {
    if (rows.types().at(column).IsNested()) {
      throw duckdb::BinderException("A table cannot be distributed by \"%s\", as its type is nested",
                                    request.column_names.at(column));
    }
    spec.keys.push_back({.column = column, .null_safe = true});
    spec.bucketing = Bucketing::kForRouting;
  }
  runner.write_files(*runner.hold(std::move(rows), std::move(spec), "rows to write"), request);
}

}  // namespace

PartResult drive_part(StageRunner& runner, duckdb::ClientContext& client, DistributedPart part,
                      std::vector<std::shared_ptr<Hold>> inputs, bool writes_files) {
  inputs.resize(part.placeholders.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    LogicalHeldRows& input = *part.placeholders[i];
    input.held =
        runner.adopt_input(std::move(inputs[i]), input.types, static_cast<double>(input.estimated_cardinality));
  }
  Planner lowering(runner, client, *part.plan);
  Fragment rows = planner.plan(std::move(part.plan));
  if (const std::optional<WriteRequest>& request = runner.setup().write; writes_files && request) {
    write_rows(runner, std::move(rows), *request);
    return {};
  }
  // The coordinator reads as segment 0 would, so a gather or a merge at the top needs no stage of its own.
  const LogicalStep* top = LogicalStep::from(*rows.plan);
  if (const auto* read = top != nullptr ? std::get_if<ReadStep>(&top->step) : nullptr;
      read != nullptr && rows.is_single()) {
    return {.held = rows.holds.at(0), .scan = read->scan};
  }
  const StageOutputPtr held = runner.hold(std::move(rows), {.ordered = true}, "result");
  return {.held = held, .scan = {.read = {.hold = held->id, .routes = {{.motion = Motion::kGather}}, .ordered = true}}};
}

}  // namespace merganser
