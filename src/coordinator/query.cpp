#include "coordinator/query.h"

#include "stage/estimating_executor.h"

namespace merganser {

Query::Query(SegmentSet& segments, StatementSetup setup)
    : first_segment_(segments.first_segment()),
      setup_(std::move(setup)),
      channel_(segments.dispatcher(), setup_.own_settings),
      on_first_segment_(first_segment_.open_query(channel_.id())),
      cluster_(std::make_shared<ClusterExecutor>(channel_, on_first_segment_->exchange(), setup_.settings)),
      recorder_(channel_.segment_count(), /*counts_rows=*/!setup_.explain_only),
      planning_(make_planning_context()) {}

PlanningContext Query::make_planning_context() {
  Settings settings = setup_.settings;
  std::shared_ptr<Executor> executor = cluster_;
  if (setup_.explain_only) {
    executor = std::make_shared<EstimatingExecutor>(
        adapt::Cluster{.segments = channel_.segment_count(), .costs = settings.costs});
    settings.policy.join_order = adapt::JoinOrdering::kPlanned;  // There will be no measurement to order joins by.
  } else if (setup_.open_folder) {
    executor = resuming_ = std::make_shared<ResumingExecutor>(cluster_, setup_.open_folder, setup_.is_repeat);
  }
  return {.settings = settings,
          .layout_of = setup_.layout_of,
          .table_of = setup_.table_of,
          .stages = Stages(recorder_.watch(std::move(executor))),
          .listener = recorder_};
}

std::shared_ptr<Hold> Query::make_input(const Types& types) {
  cluster_->start();
  return std::make_shared<Hold>(types, 0, on_first_segment_->memory());
}

PartResult Query::run_part(duckdb::ClientContext& client, DistributedPart part,
                           std::vector<std::shared_ptr<Hold>> inputs, bool writes_files) {
  if (!writes_files || !setup_.write) {
    PartResult result = plan_result(planning_, client, std::move(part), std::move(inputs));
    if (resuming_) {
      resuming_->require({result.output->id});
    }
    return result;
  }
  written_ = plan_write(planning_, client, std::move(part), std::move(inputs), *setup_.write);
  return {};
}

void Query::describe_speeds(Profile& profile) const {
  const adapt::Weights weights = cluster_->weights();
  for (const auto& [segment, speed] : channel_.speeds().slow_segments(setup_.settings.policy)) {
    profile.slow_segments.push_back(
        {.segment = segment, .speed = speed, .share = static_cast<double>(weights.of(segment)) / weights.total()});
  }
}

StatementOutcome Query::finish() {
  StatementOutcome outcome{.profile = recorder_.finish(channel_.end()), .written = std::move(written_)};
  outcome.profile.link_bandwidth = cluster_->link_bandwidth_used();
  if (!setup_.explain_only && !outcome.profile.stages.empty()) {
    describe_speeds(outcome.profile);
  }
  if (setup_.is_repeat && !resuming_) {
    outcome.profile.stages_repeated = outcome.profile.stages.size();
  }
  first_segment_.forget_query(channel_.id());
  return outcome;
}

StageProgress Query::progress() const {
  auto [stage, purpose] = recorder_.latest_stage();
  return {.stage = stage, .description = std::move(purpose), .done = on_first_segment_->stage_done()};
}

}  // namespace merganser
