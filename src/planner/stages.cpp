#include "planner/stages.h"

#include "duck/serialization.h"
#include "planner/stage_shares.h"
#include "stage/description.h"

namespace merganser {
namespace {

// Whether rows that were held as `made` can stand in for the same rows held as `wanted`.
bool serves(const HoldSpec& made, const HoldSpec& wanted) {
  const auto splits_keys = [](const HoldSpec& spec) {
    return !spec.copied_hashes.empty() || !spec.dealt_hashes.empty();
  };
  return !wanted.keys.empty() && made.keys == wanted.keys && made.bucketing == wanted.bucketing && !splits_keys(made) &&
         !splits_keys(wanted) && !wanted.ordered && wanted.sketched.empty() &&
         (made.observe_bounds || !wanted.observe_bounds) && (made.observe_skew || !wanted.observe_skew);
}

// Gives each filter that the plan uses one place in the stage's message.
std::vector<std::shared_ptr<const KeyFilterSpec>> number_filters(Fragment& fragment) {
  std::vector<std::shared_ptr<const KeyFilterSpec>> specs;
  const auto number = [&](FilterUse& use) {
    const std::shared_ptr<const KeyFilterSpec>& spec = fragment.filters.at(use.use);
    use.filter = std::ranges::find(specs, spec) - specs.begin();
    if (use.filter == specs.size()) {
      specs.push_back(spec);
    }
  };
  for_each_step(*fragment.plan, [&](LogicalStep& op) {
    if (auto* scan = std::get_if<ScanStep>(&op.step)) {
      std::ranges::for_each(scan->filters, number);
    }
    if (auto* filter = std::get_if<FilterStep>(&op.step)) {
      number(filter->filter);
    }
  });
  return specs;
}

void for_each_read(Operator& plan, const std::function<void(HoldRead&)>& visit) {
  for_each_step(plan, [&](LogicalStep& op) {
    if (auto* read = std::get_if<ReadStep>(&op.step)) {
      visit(read->scan.read);
    }
    if (auto* join = std::get_if<JoinStep>(&op.step)) {
      visit(join->build);
    }
  });
}

std::vector<HoldRead> reads_of(Operator& plan) {
  std::vector<HoldRead> reads;
  for_each_read(plan, [&](const HoldRead& read) { reads.push_back(read); });
  return reads;
}

// The first route is that of most rows. A read that starts with a motion relies on no row being where it was held.
std::optional<adapt::RelayGrid> relays_for(const HoldRead& read, const StageOutput& held, int segments) {
  if (read.relays || read.ordered || !held.is_counted) {
    return std::nullopt;
  }
  const Motion motion = read.routes.at(0).motion;
  if (motion == Motion::kLocal || motion == Motion::kGather) {
    return std::nullopt;
  }
  std::optional<adapt::RelayGrid> grid = adapt::plan_relays(held.bytes, motion != Motion::kBroadcast, segments);
  if (grid && motion == Motion::kRoundRobin) {
    grid->columns = 1;
  }
  return grid;
}

}  // namespace

void Stages::relay_small_motions(Fragment& fragment) {
  // Reads of one hold share their relays, as a copied row must have one id.
  std::map<std::pair<HoldId, Motion>, HoldId> relayed;
  for_each_read(*fragment.plan, [&](HoldRead& read) {
    const auto found = std::ranges::find(fragment.holds, read.hold, &StageOutput::id);
    const StageOutputPtr held = found != fragment.holds.end() ? *found : nullptr;
    const std::optional<adapt::RelayGrid> grid = held ? relays_for(read, *held, segments()) : std::nullopt;
    if (!grid) {
      return;
    }
    const auto [known, is_new] = relayed.try_emplace({read.hold, read.routes[0].motion});
    if (is_new) {
      Fragment rows = read_fragment(held, {.scan = {.read = {.relays = grid, .fills_relays = true}}});
      rows.placement = {};
      HoldSpec spec{.keys = held->spec.keys,
                    .bucketing = held->spec.bucketing,
                    .copied_hashes = held->spec.copied_hashes,
                    .dealt_hashes = held->spec.dealt_hashes};
      known->second =
          fragment.holds
              .emplace_back(hold(std::move(rows), std::move(spec), "relays of stage " + std::to_string(held->id)))
              ->id;
    }
    read.hold = known->second;
    read.relays = grid;
  });
}

StageSpec Stages::cut(Fragment& fragment, HoldSpec spec, const std::string& purpose, bool is_sample) {
  relay_small_motions(fragment);
  StageSpec stage{.number = ++last_stage_,
                  .purpose = purpose,
                  .description = describe_plan(*fragment.plan),
                  .inputs = reads_of(*fragment.plan),
                  .filters = number_filters(fragment),
                  .hold = std::move(spec),
                  .is_sample = is_sample,
                  .estimated_rows = fragment.estimated_rows};
  share_out_scans(fragment, segments(), stage);
  stage.operators = serialize_plan(*fragment.plan);
  return stage;
}

StageOutputPtr Stages::output_of(const StageSpec& stage, StageFigures figures, Types types, Placement placement) {
  return {new StageOutput{std::move(figures), stage.number, std::move(types), stage.hold, std::move(placement)},
          [executor = std::weak_ptr(executor_)](const StageOutput* output) {
            const std::unique_ptr<const StageOutput> owned(output);
            if (const std::shared_ptr<Executor> alive = executor.lock()) {
              alive->release(output->id);
            }
          }};
}

StageOutputPtr Stages::hold(Fragment fragment, HoldSpec spec, const std::string& purpose, Summarise summarise) {
  if (StageOutputPtr earlier = fragment.whole_hold(); earlier && serves(earlier->spec, spec)) {
    return earlier;
  }
  if (segments() > 1) {
    fragment.guard_single();
  }
  StageSpec stage = cut(fragment, std::move(spec), purpose);
  stage.join_to_settle = fragment.unsettled_join;
  stage.wants_summary = summarise == Summarise::kYes;
  return output_of(stage, executor_->run(stage).figures, fragment.types(), fragment.placement);
}

StageOutputPtr Stages::preview(Fragment& fragment, const std::string& purpose) {
  StageSpec stage = cut(fragment, {.ordered = true}, purpose, /*is_sample=*/true);
  return output_of(stage, executor_->run(stage).figures, fragment.types(), fragment.placement);
}

Stages::Sample Stages::sample(Fragment& fragment, SamplePlan plan, std::vector<Column> sketched,
                              const std::string& purpose) {
  plan.swap_scans();
  StageSpec stage = cut(fragment, {.sketched = std::move(sketched)}, purpose, /*is_sample=*/true);
  plan.swap_scans();
  stage.wants_summary = !stage.hold.sketched.empty();
  StageOutputPtr output = output_of(stage, executor_->run(stage).figures, fragment.types(), {});
  const double scale = static_cast<double>(plan.source_rows) / static_cast<double>(plan.sampled_rows);
  const double estimated_rows = static_cast<double>(output->rows) * scale;
  return {.estimated_rows = estimated_rows, .output = std::move(output)};
}

StageOutputPtr Stages::adopt(std::shared_ptr<Hold> rows, Types types, double estimated_rows) {
  const StageSpec stage{.number = ++last_stage_,
                        .purpose = "rows of the coordinator",
                        .description = "On the coordinator",
                        .hold = {.ordered = true},
                        .estimated_rows = estimated_rows};
  return output_of(stage, executor_->adopt(stage, std::move(rows)).figures, std::move(types), on_first_segment());
}

std::optional<std::vector<std::vector<std::uint64_t>>> Stages::fill_filters(const StageOutput& keys,
                                                                            std::vector<FilterRequest> requests) {
  StageResult result = executor_->fill_filters({.hold = keys.id, .requests = std::move(requests)});
  if (!result.figures.summary) {
    return std::nullopt;
  }
  for (adapt::Payload& payload : result.figures.summary->total.payloads) {
    if (auto* filled = std::get_if<adapt::BloomFilters>(&payload)) {
      return std::move(filled->words);
    }
  }
  return std::nullopt;
}

ValueRows Stages::fetch(Fragment rows, const std::string& purpose) {
  return rows_of(*hold(std::move(rows), {.ordered = true}, purpose));
}

std::vector<WrittenFile> Stages::write_files(const StageOutput& rows, const WriteRequest& request) {
  const StageSpec stage{
      .number = ++last_stage_, .purpose = "files", .description = "Write stage " + std::to_string(rows.id)};
  const StageResult result = executor_->write(stage, {.hold = rows.id, .request = request, .rows = rows.rows});
  std::vector<WrittenFile> written;
  for (const Done& done : std::views::join(result.passes)) {
    written.insert(written.end(), done.written.begin(), done.written.end());
  }
  return written;
}

}  // namespace merganser
