#include "cluster/resuming_executor.h"

namespace merganser {
namespace {

constexpr std::string_view kRecordExtension = ".stage";

}  // namespace

ResumingExecutor::ResumingExecutor(std::shared_ptr<ClusterExecutor> cluster,
                                   std::function<StatementFolder&()> open_folder, bool is_repeat)
    : cluster_(std::move(cluster)), open_folder_(std::move(open_folder)), is_repeat_(is_repeat) {}

ClusterExecutor& ResumingExecutor::resumed() {
  if (folder_ != nullptr) {
    return *cluster_;
  }
  folder_ = &open_folder_();
  for (const std::string& name : folder_->earlier_files()) {
    const std::optional<Bytes> bytes = name.ends_with(kRecordExtension) ? folder_->read(name) : std::nullopt;
    if (!bytes) {
      continue;
    }
    StageRecord record = decode_record(*bytes);
    last_finished_earlier_ = std::max(last_finished_earlier_, record.number);
    cluster_->assume(record.circumstances);
    // Its rows may be placed by its weights, and a query has only one set of them.
    const std::optional<adapt::Weights>& weights = record.circumstances.fixed_weights;
    if (!weights || weights == cluster_->circumstances().fixed_weights) {
      earlier_.emplace(name.substr(0, name.size() - kRecordExtension.size()), std::move(record));
    }
  }
  return *cluster_;
}

bool ResumingExecutor::has_all_parts(const StageRecord& record) const {
  for (int segment = 0; segment < segment_count(); ++segment) {
    if (!folder_->earlier_files().contains(SavedHold{.path = record.run}.path_on(segment))) {
      return false;
    }
  }
  return true;
}

void ResumingExecutor::keep(const std::string& key, HoldId number, const std::string& run, const StageResult& result) {
  folder_->write(
      key + std::string(kRecordExtension),
      encode_record({.number = number, .run = run, .circumstances = cluster_->circumstances(), .result = result}));
}

void ResumingExecutor::require(const std::vector<HoldId>& holds) {
  std::vector<SavedHold> saved;
  for (const HoldId hold : holds) {
    if (not_loaded_.erase(hold) != 0) {
      saved.push_back({.hold = hold, .path = folder_->path_of(runs_.at(hold))});
    }
  }
  if (!saved.empty()) {
    cluster_->load(std::move(saved));
  }
}

StageResult ResumingExecutor::run(const StageSpec& stage) {
  resumed();
  std::vector<HoldId> inputs;
  std::vector<std::string> input_runs;
  for (const HoldRead& read : stage.inputs) {
    inputs.push_back(read.hold);
    input_runs.push_back(runs_.at(read.hold));
  }
  const std::string key = stage_key(stage, input_runs);
  if (auto earlier = earlier_.extract(key); earlier && has_all_parts(earlier.mapped())) {
    runs_[stage.number] = earlier.mapped().run;
    not_loaded_.insert(stage.number);
    earlier.mapped().result.is_resumed = true;
    return std::move(earlier.mapped().result);
  }
  require(inputs);
  StageResult result = cluster_->run(stage);
  result.is_repeated = is_repeat_ && stage.number <= last_finished_earlier_ + 1;
  const std::string& run = runs_[stage.number] = make_unique_id();
  cluster_->save({.hold = stage.number, .path = folder_->path_of(run)});
  keep(key, stage.number, run, result);
  return result;
}

StageResult ResumingExecutor::adopt(const StageSpec& stage, std::shared_ptr<Hold> rows) {
  runs_[stage.number] = digest_of_rows(*rows);
  return resumed().adopt(stage, std::move(rows));
}

StageResult ResumingExecutor::write(const StageSpec& stage, WriteFiles files) {
  require({files.hold});
  StageResult result = cluster_->write(stage, std::move(files));
  result.is_repeated = is_repeat_ && stage.number <= last_finished_earlier_ + 1;
  return result;
}

StageResult ResumingExecutor::fill_filters(FillFilters filters) {
  const HoldId hold = filters.hold;
  const std::string key = filters_key(filters, runs_.at(hold));
  if (auto earlier = earlier_.extract(key)) {
    return std::move(earlier.mapped().result);
  }
  require({hold});
  StageResult result = cluster_->fill_filters(std::move(filters));
  keep(key, hold, {}, result);
  return result;
}

ValueRows ResumingExecutor::rows_of(HoldId hold) {
  require({hold});
  return cluster_->rows_of(hold);
}

}  // namespace merganser
