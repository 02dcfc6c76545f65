#include "profile/recorder.h"

#include "base/serial_time.h"

namespace merganser {
namespace {

std::string kinds_of(const KeyFilterSpec& filter) {
  std::string kinds;
  const auto add = [&](bool present, const char* kind) {
    if (present) {
      kinds += (kinds.empty() ? "" : ", ") + std::string(kind);
    }
  };
  add(filter.bounds || filter.prefix_bounds, "bounds");
  add(!filter.in_list.empty(), "in list");
  add(filter.bits == FilterBits::kBitmap, "bitmap");
  add(filter.bits == FilterBits::kBloom, "bloom");
  return kinds;
}

}  // namespace

class Recorder::WatchedExecutor : public Executor {
 public:
  WatchedExecutor(Recorder& recorder, std::shared_ptr<Executor> executor)
      : recorder_(recorder), executor_(std::move(executor)) {}

  [[nodiscard]] int segment_count() const override { return executor_->segment_count(); }
  [[nodiscard]] adapt::Cluster cluster() override { return executor_->cluster(); }
  [[nodiscard]] adapt::Weights weights() override { return executor_->weights(); }
  adapt::Weights fixed_weights() override { return executor_->fixed_weights(); }

  StageResult run(const StageSpec& stage) override {
    return recorded(stage, [&] { return executor_->run(stage); });
  }
  StageResult adopt(const StageSpec& stage, std::shared_ptr<Hold> rows) override {
    return recorded(stage, [&] { return executor_->adopt(stage, std::move(rows)); });
  }
  StageResult write(const StageSpec& stage, WriteFiles files) override {
    return recorded(stage, [&] { return executor_->write(stage, std::move(files)); });
  }
  // Filling filters is no stage of its own. It counts toward the stage that held their keys.
  StageResult fill_filters(FillFilters filters) override {
    const HoldId stage = filters.hold;
    StageResult result = executor_->fill_filters(std::move(filters));
    recorder_.add_costs(stage, result);
    return result;
  }
  [[nodiscard]] ValueRows rows_of(HoldId hold) override { return executor_->rows_of(hold); }
  void release(HoldId hold) override { executor_->release(hold); }

 private:
  StageResult recorded(const StageSpec& stage, const std::function<StageResult()>& run_stage) {
    recorder_.start_stage(stage);
    StageResult result = run_stage();
    recorder_.end_stage(stage, result);
    return result;
  }

  Recorder& recorder_;
  std::shared_ptr<Executor> executor_;
};

Recorder::Recorder(int segments, bool counts_rows) : counts_rows_(counts_rows) {
  profile_.segments = segments;
  profile_.scanned_rows_per_segment.resize(segments);
}

std::shared_ptr<Executor> Recorder::watch(std::shared_ptr<Executor> executor) {
  return std::make_shared<WatchedExecutor>(*this, std::move(executor));
}

double Recorder::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Recorder::start_stage(const StageSpec& stage) {
  profile_.stages.push_back({.number = stage.number,
                             .purpose = stage.purpose,
                             .plan = stage.description,
                             .start_seconds = seconds(),
                             .rows_per_segment = {}});
  const std::scoped_lock lock(mutex_);
  latest_stage_ = {static_cast<int>(stage.number), stage.purpose};
}

void Recorder::end_stage(const StageSpec& stage, const StageResult& result) {
  if (result.passes.empty()) {
    return;
  }
  StageProfile& shown = profile_.stages.back();
  shown.seconds = seconds() - shown.start_seconds;
  shown.bytes = result.figures.bytes;
  for (const Done& done : result.passes.back()) {
    shown.rows_per_segment.push_back(done.rows);
  }
  add_costs(stage.number, result);
  profile_.stages_repeated += result.is_repeated ? 1 : 0;
  profile_.stages_resumed += result.is_resumed ? 1 : 0;
  if (stage.is_sample) {
    return;
  }
  profile_.files_read += stage.scanned.files_read;
  profile_.files_skipped += stage.scanned.files_skipped;
  std::vector<std::uint64_t>& scanned = profile_.scanned_rows_per_segment;
  std::ranges::transform(stage.scanned.rows_per_segment, scanned, scanned.begin(), std::plus());
  std::ranges::transform(result.rows_taken, scanned, scanned.begin(),
                         std::plus<std::uint64_t>());  // It wraps to subtract.
  for (const std::vector<Done>& pass : result.passes) {
    for (std::size_t segment = 0; segment < pass.size(); ++segment) {
      add_reports(segment, pass[segment]);
    }
  }
}

void Recorder::add_costs(HoldId stage, const StageResult& result) {
  profile_.feedback_bytes += result.feedback_bytes;
  StageProfile& shown = profile_.stages.at(stage - 1);
  for (const std::vector<Done>& pass : result.passes) {
    shown.cpu_seconds.resize(pass.size());
    for (std::size_t segment = 0; segment < pass.size(); ++segment) {
      shown.cpu_seconds[segment] += pass[segment].cpu_seconds;
    }
    // This thread has planned the stage, and folded its summaries.
    shown.serial_seconds +=
        take_serial_seconds() + std::ranges::max_element(pass, {}, &Done::serial_seconds)->serial_seconds;
  }
}

void Recorder::add_reports(std::size_t segment, const Done& done) {
  for (const JoinReport& report : done.joins) {
    JoinProfile& join = profile_.joins.at(report.join - 1);
    if (!joins_with_held_probe_.contains(report.join)) {
      join.probe_rows += report.counts.probe_rows;
    }
    join.input_rows_per_segment[segment] += report.counts.build_rows + report.counts.probe_rows;
    join.output_rows_per_segment[segment] += report.counts.output_rows;
    join.build_bytes_moved += report.build_bytes_moved;
    join.probe_bytes_moved += report.probe_bytes_moved;
    join.table_bytes = std::max(join.table_bytes, report.counts.table_bytes);
    join.build_seconds = std::max(join.build_seconds, report.counts.build_seconds);
    join.groups_in_table |= report.counts.groups_in_table;
    join.pairs_tested += report.counts.pairs_tested;
    join.passes = std::max(join.passes, report.counts.tables);
  }
  for (const auto& [use, counts] : done.filters) {
    FilterProfile& filter = filter_uses_.at(use).second;
    filter.rows_tested += counts.rows_tested;
    filter.rows_removed += counts.rows_removed;
    filter.row_groups += counts.row_groups;
    filter.row_groups_removed += counts.row_groups_removed;
    filter.switched_off |= counts.switched_off;
  }
  for (const auto& [counter, rows] : done.counters) {
    counters_[counter] += rows;
  }
}

void Recorder::join_found(JoinId join, const JoinParts& parts) {
  if (join > profile_.joins.size()) {
    JoinProfile& added = profile_.joins.emplace_back();
    added.input_rows_per_segment.resize(counts_rows_ ? profile_.segments : 0);
    added.output_rows_per_segment = added.input_rows_per_segment;
    join_left_as_planned(join, Motion::kLocal, "it did not have to run");
  }
  JoinProfile& shown = profile_.joins.at(join - 1);
  shown.type = adapt::name(parts.type);
  shown.kernel = name(parts.kernel);
  shown.condition = parts.condition;
}

void Recorder::join_estimated(JoinId join, const adapt::RowEstimates& rows) {
  JoinProfile& shown = profile_.joins.at(join - 1);
  shown.estimated_build_rows = whole_rows(rows.build);
  shown.estimated_probe_rows = whole_rows(rows.probe);
}

void Recorder::join_decided(JoinId join, const JoinDecision& decision) {
  JoinProfile& shown = profile_.joins.at(join - 1);
  const adapt::Verdict& verdict = decision.verdict;
  shown.type = adapt::name(decision.type);
  shown.planned = adapt::name(decision.planned);
  shown.actual = adapt::name(verdict.plan.motion);
  shown.rules = verdict.rules;
  shown.reason = verdict.reason;
  shown.would_change = verdict.would_change;
  shown.safe_case = decision.probe_was_placed;
  shown.summary_lost = decision.summary_lost;
  shown.broadcast_ms = verdict.broadcast_ms;
  shown.redistribute_ms = verdict.redistribute_ms;
  shown.switch_factor = decision.switch_factor;
  if (verdict.plan.swapped) {
    std::swap(shown.estimated_probe_rows, shown.estimated_build_rows);
  }
  for (const adapt::HotKey& key : verdict.plan.hot_keys) {
    shown.hot_keys.push_back({.key = key.label,
                              .probe_share = key.probe_share,
                              .build_share = key.build_share,
                              .copied_side = key.copy_probe ? "probe" : "build"});
  }
  if (!decision.build->is_counted) {
    return;
  }
  shown.build_rows = decision.build->rows;
  shown.build_bytes = decision.build->bytes;
  if (decision.probe == nullptr) {
    return;
  }
  shown.probe_rows = decision.probe->rows;
  joins_with_held_probe_.insert(join);
}

void Recorder::join_left_as_planned(JoinId join, Motion planned, const std::string& reason) {
  JoinProfile& shown = profile_.joins.at(join - 1);
  shown.planned = shown.actual = adapt::name(planned);
  shown.reason = reason;
}

void Recorder::filter_placed(const PushedFilter& filter, const std::string& target) {
  filter_uses_.emplace_back(filter.origin, FilterProfile{.target = target, .kinds = kinds_of(*filter.spec)});
}

void Recorder::region_planned(RegionId region, const RegionDecision& decision) { regions_[region] = decision; }

void Recorder::operator_left_on_one_segment(const std::string& name) {
  profile_.single_segment_operators.push_back(name);
}

std::pair<int, std::string> Recorder::latest_stage() const {
  const std::scoped_lock lock(mutex_);
  return latest_stage_;
}

RegionProfile Recorder::region_profile(const RegionDecision& decision) const {
  const auto rows_of = [&](const RowTally& tally) {
    const auto counted = tally.counter ? counters_.find(*tally.counter) : counters_.end();
    return counted != counters_.end() ? counted->second : tally.rows;
  };
  RegionProfile region{.planned_order = decision.planned_order,
                       .actual_order = decision.actual_order,
                       .reason = decision.reason,
                       .rules = decision.rules,
                       .inputs = {},
                       .aggregation_reason = decision.aggregation_reason,
                       .early_aggregations = {},
                       .key_grouping_reason = decision.key_grouping_reason};
  for (const auto& [name, estimated_rows, rows] : decision.inputs) {
    region.inputs.push_back({.name = name, .estimated_rows = estimated_rows, .rows = rows_of(rows)});
  }
  for (const auto& [input, rows_in, rows_out] : decision.early_aggregations) {
    region.early_aggregations.push_back({.input = input, .rows_in = rows_of(rows_in), .rows_out = rows_of(rows_out)});
  }
  return region;
}

Profile Recorder::finish(std::vector<Usage> usage) {
  for (auto& [origin, filter] : filter_uses_) {
    if (origin->join != 0) {
      profile_.joins.at(origin->join - 1).filters.push_back(std::move(filter));
    }
  }
  for (const auto& [id, decision] : regions_) {
    profile_.regions.push_back(region_profile(decision));
  }
  usage.resize(profile_.segments);
  for (const Usage& used : usage) {
    profile_.cpu_seconds.push_back(used.cpu_seconds);
    profile_.peak_memory_bytes.push_back(used.peak_memory_bytes);
    profile_.spilled_bytes += used.spilled_bytes;
    profile_.bytes_moved += used.bytes_received;
  }
  return std::move(profile_);
}

}  // namespace merganser
