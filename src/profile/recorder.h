// Makes one query's profile from what the planner decides and what the segments report.
#pragma once

#include <chrono>
#include <mutex>

#include "planner/plan_listener.h"
#include "profile/profile.h"
#include "stage/executor.h"

namespace merganser {

// One thread at a time may use a recorder, but any thread may call latest_stage().
class Recorder : public PlanListener {
 public:
  // `counts_rows` is false for a query that is only explained.
  Recorder(int segments, bool counts_rows);

  // Returns an executor that passes everything on to `executor`, and records its stages here.
  [[nodiscard]] std::shared_ptr<Executor> watch(std::shared_ptr<Executor> executor);

  void join_found(JoinId join, const JoinParts& parts) override;
  void join_estimated(JoinId join, const adapt::RowEstimates& rows) override;
  void join_decided(JoinId join, const JoinDecision& decision) override;
  void join_left_as_planned(JoinId join, Motion planned, const std::string& reason) override;
  void filter_placed(const PushedFilter& filter, const std::string& target) override;
  void region_planned(RegionId region, const RegionDecision& decision) override;
  void operator_left_on_one_segment(const std::string& name) override;

  // The number and the purpose of the stage that started last, or 0 and no text.
  [[nodiscard]] std::pair<int, std::string> latest_stage() const;
  // `usage` is by segment, and may be empty.
  [[nodiscard]] Profile finish(std::vector<Usage> usage);

 private:
  class WatchedExecutor;

  void start_stage(const StageSpec& stage);
  void end_stage(const StageSpec& stage, const StageResult& result);
  void add_costs(HoldId stage, const StageResult& result);
  void add_reports(std::size_t segment, const Done& done);
  [[nodiscard]] RegionProfile region_profile(const RegionDecision& decision) const;
  [[nodiscard]] double seconds() const;

  bool counts_rows_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Profile profile_;
  // The probe rows of these joins are not summed from the segments, where a copied row would count twice.
  std::set<JoinId> joins_with_held_probe_;
  std::vector<std::pair<std::shared_ptr<const FilterOrigin>, FilterProfile>> filter_uses_;
  std::map<RegionId, RegionDecision> regions_;
  std::map<CounterId, std::uint64_t> counters_;

  mutable std::mutex mutex_;  // guards latest_stage_
  std::pair<int, std::string> latest_stage_;
};

}  // namespace merganser
