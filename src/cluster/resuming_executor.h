// Keeps each finished stage in exchange_directory, and answers from there for a stage that an earlier attempt finished.
//
// After a loss, the statement is planned again from its start. Given the same figures, the planner asks for the same
// stages, and it cannot tell that they did not run. docs/correctness.md, "Resuming after a loss", has the argument.
#pragma once

#include "cluster/stage_record.h"
#include "cluster/statement_folder.h"

namespace merganser {

class ResumingExecutor : public Executor {
 public:
  // The folder is opened when the first stage is asked for.
  ResumingExecutor(std::shared_ptr<ClusterExecutor> cluster, std::function<StatementFolder&()> open_folder,
                   bool is_repeat);

  // Makes sure that the segments have these holds, which they may still have to read from the folder.
  void require(const std::vector<HoldId>& holds);

  [[nodiscard]] int segment_count() const override { return cluster_->segment_count(); }
  [[nodiscard]] adapt::Cluster cluster() override { return resumed().cluster(); }
  [[nodiscard]] adapt::Weights weights() override { return resumed().weights(); }
  adapt::Weights fixed_weights() override { return resumed().fixed_weights(); }
  StageResult run(const StageSpec& stage) override;
  StageResult adopt(const StageSpec& stage, std::shared_ptr<Hold> rows) override;
  StageResult write(const StageSpec& stage, WriteFiles files) override;
  StageResult fill_filters(FillFilters filters) override;
  [[nodiscard]] ValueRows rows_of(HoldId hold) override;
  void release(HoldId hold) override { cluster_->release(hold); }

 private:
  // The cluster, once it has taken over the circumstances of the earlier attempts.
  ClusterExecutor& resumed();
  [[nodiscard]] bool has_all_parts(const StageRecord& record) const;
  void keep(const std::string& key, HoldId number, const std::string& run, const StageResult& result);

  std::shared_ptr<ClusterExecutor> cluster_;
  std::function<StatementFolder&()> open_folder_;
  bool is_repeat_;
  StatementFolder* folder_ = nullptr;
  std::map<std::string, StageRecord> earlier_;  // by key
  HoldId last_finished_earlier_ = 0;
  std::map<HoldId, std::string> runs_;
  std::set<HoldId> not_loaded_;
};

}  // namespace merganser
