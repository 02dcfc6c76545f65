// Cuts fragments into the stages of one query, hands each to the executor, and keeps the figures that come back.
#pragma once

#include "planner/sampling.h"
#include "stage/executor.h"
#include "stage/fragment.h"

namespace merganser {

enum class Summarise : bool { kNo, kYes };

class Stages {
 public:
  explicit Stages(std::shared_ptr<Executor> executor) : executor_(std::move(executor)) {}

  [[nodiscard]] int segments() const { return executor_->segment_count(); }
  [[nodiscard]] adapt::Cluster cluster() { return executor_->cluster(); }
  [[nodiscard]] adapt::Weights weights() { return executor_->weights(); }
  [[nodiscard]] adapt::Weights fixed_weights() { return executor_->fixed_weights(); }

  // Ends a stage with this fragment, unless its rows are held already in a way that serves.
  StageOutputPtr hold(Fragment fragment, HoldSpec spec, const std::string& purpose,
                      Summarise summarise = Summarise::kNo);

  // Does the same, but leaves the fragment to be run again. The profile counts its joins and filters only then.
  StageOutputPtr preview(Fragment& fragment, const std::string& purpose);

  struct Sample {
    double estimated_rows;  // of the whole fragment
    StageOutputPtr output;
  };
  // Runs `fragment` on a small part of its scans, and sketches some columns of that. The fragment stays as it was.
  Sample sample(Fragment& fragment, SamplePlan plan, std::vector<Column> sketched, const std::string& purpose);

  // Makes a stage of rows that the coordinator has read itself.
  StageOutputPtr adopt(std::shared_ptr<Hold> rows, Types types, double estimated_rows);
  // Returns the words of each filter, or nothing if a segment's were lost.
  std::optional<std::vector<std::vector<std::uint64_t>>> fill_filters(const StageOutput& keys,
                                                                      std::vector<FilterRequest> requests);
  // These bring a few rows to the coordinator. There are none if the stages do not run.
  [[nodiscard]] ValueRows rows_of(const StageOutput& held) { return executor_->rows_of(held.id); }
  [[nodiscard]] ValueRows fetch(Fragment rows, const std::string& purpose);
  std::vector<WrittenFile> write_files(const StageOutput& rows, const WriteRequest& request);

 private:
  // Where a read would have every segment ask every other for a few bytes, has it read from relays instead.
  void relay_small_motions(Fragment& fragment);
  [[nodiscard]] StageSpec cut(Fragment& fragment, HoldSpec spec, const std::string& purpose, bool is_sample = false);
  [[nodiscard]] StageOutputPtr output_of(const StageSpec& stage, StageFigures figures, Types types,
                                         Placement placement);

  std::shared_ptr<Executor> executor_;
  HoldId last_stage_ = 0;
};

}  // namespace merganser
