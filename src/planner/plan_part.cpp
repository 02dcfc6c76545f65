#include "planner/plan_part.h"

namespace merganser {
namespace {

Fragment plan_rows(PlanningContext& context, duckdb::ClientContext& client, DistributedPart part,
                   std::vector<std::shared_ptr<Hold>> inputs) {
  inputs.resize(part.placeholders.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    LogicalHeldRows& input = *part.placeholders[i];
    input.output =
        context.stages.adopt(std::move(inputs[i]), input.types, static_cast<double>(input.estimated_cardinality));
  }
  Planner planner(context, client, *part.plan);
  return planner.plan(std::move(part.plan));
}

}  // namespace

PartResult plan_result(PlanningContext& context, duckdb::ClientContext& client, DistributedPart part,
                       std::vector<std::shared_ptr<Hold>> inputs) {
  Fragment rows = plan_rows(context, client, std::move(part), std::move(inputs));
  // The coordinator reads as segment 0 would, so a gather or a merge at the top needs no stage of its own.
  const LogicalStep* top = LogicalStep::from(*rows.plan);
  if (const auto* read = top != nullptr ? std::get_if<ReadStep>(&top->step) : nullptr;
      read != nullptr && rows.is_single()) {
    return {.output = rows.holds.at(0), .scan = read->scan};
  }
  const StageOutputPtr held = context.stages.hold(std::move(rows), {.ordered = true}, "result");
  return {.output = held,
          .scan = {.read = {.hold = held->id, .routes = {{.motion = Motion::kGather}}, .ordered = true}}};
}

std::vector<WrittenFile> plan_write(PlanningContext& context, duckdb::ClientContext& client, DistributedPart part,
                                    std::vector<std::shared_ptr<Hold>> inputs, const WriteRequest& request) {
  Fragment rows = plan_rows(context, client, std::move(part), std::move(inputs));
  HoldSpec spec{.ordered = request.key_columns.empty() || request.is_partitioned};
  for (const Column column : request.key_columns) {
    if (rows.types().at(column).IsNested()) {
      throw duckdb::BinderException("A table cannot be distributed by \"%s\", as its type is nested",
                                    request.column_names.at(column));
    }
    spec.keys.push_back({.column = column, .null_safe = true});
    spec.bucketing = Bucketing::kForRouting;
  }
  const bool is_on_one_segment = rows.is_single();
  StageOutputPtr held = context.stages.hold(std::move(rows), spec, "rows to write");
  // Segment 0 reads a packed file's rows bucket by bucket, and would otherwise ask every segment for each bucket.
  if (!spec.keys.empty() && !is_on_one_segment && held->is_counted && held->rows < request.gathers_below) {
    held = context.stages.hold(read_gathered(held), spec, "rows to pack");
  }
  return context.stages.write_files(*held, request);
}

}  // namespace merganser
