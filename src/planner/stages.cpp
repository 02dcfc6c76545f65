#include "planner/stages.h"

#include "duck/serialization.h"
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

// Settles each scan's files, now that its filters are known, and packs them for each segment.
void share_files(Fragment& fragment, int segments, StageSpec& stage) {
  std::vector<std::vector<std::vector<FileShare>>> by_segment(segments);
  stage.scanned.rows_per_segment.resize(segments);
  for_each_step(*fragment.plan, [&](LogicalStep& op) {
    auto* scan = std::get_if<ScanStep>(&op.step);
    if (scan == nullptr) {
      return;
    }
    if (scan->choose_files) {
      std::vector<ColumnFilter> filters;
      filters.reserve(scan->filters.size());
      for (const FilterUse& use : scan->filters) {
        filters.push_back({.spec = fragment.filters.at(use.use), .column = use.column});
      }
      scan->choose_files(filters, *scan);
    }
    scan->number = by_segment[0].size();
    scan->shares.resize(segments);
    std::set<std::string_view> paths;
    for (int segment = 0; segment < segments; ++segment) {
      for (FileShare& file : by_segment[segment].emplace_back(scan->shares[segment])) {
        stage.scanned.rows_per_segment[segment] += file.end_row - file.first_row;
        if (file.extras && scan->choose_files) {
          file.extras->deleted = file.extras->deleted.between(file.first_row, file.end_row);
        }
      }
      std::ranges::transform(scan->shares[segment], std::inserter(paths, paths.end()),
                             [](const FileShare& file) { return std::string_view(file.path); });
    }
    stage.scanned.files_read += paths.size();
    stage.scanned.files_skipped += std::max<std::uint64_t>(scan->files_in_table, paths.size()) - paths.size();
  });
  if (stage.scanned.files_read > 0) {
    std::ranges::transform(by_segment, std::back_inserter(stage.shares),
                           [](const auto& share) { return wire::encode(share); });
  }
}

std::vector<HoldRead> reads_of(Operator& plan) {
  std::vector<HoldRead> reads;
  for_each_step(plan, [&](const LogicalStep& op) {
    if (const auto* read = std::get_if<ReadStep>(&op.step)) {
      reads.push_back(read->scan.read);
    }
    if (const auto* join = std::get_if<JoinStep>(&op.step)) {
      reads.push_back(join->build);
    }
  });
  return reads;
}

}  // namespace

StageSpec Stages::cut(Fragment& fragment, HoldSpec spec, const std::string& purpose) {
  StageSpec stage{.number = ++last_stage_,
                  .purpose = purpose,
                  .description = describe_plan(*fragment.plan),
                  .inputs = reads_of(*fragment.plan),
                  .filters = number_filters(fragment),
                  .hold = std::move(spec),
                  .estimated_rows = fragment.estimated_rows};
  share_files(fragment, segments(), stage);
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
  StageSpec stage = cut(fragment, {.ordered = true}, purpose);
  stage.is_sample = true;
  return output_of(stage, executor_->run(stage).figures, fragment.types(), fragment.placement);
}

Stages::Sample Stages::sample(Fragment& fragment, SamplePlan plan, std::vector<Column> sketched,
                              const std::string& purpose) {
  plan.swap_scans();
  StageSpec stage = cut(fragment, {.sketched = std::move(sketched)}, purpose);
  plan.swap_scans();
  stage.is_sample = true;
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
