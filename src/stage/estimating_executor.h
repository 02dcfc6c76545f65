// An executor that runs nothing. It takes each stage to yield the rows that the planner expected of it.
#pragma once

#include "stage/executor.h"

namespace merganser {

class EstimatingExecutor : public Executor {
 public:
  explicit EstimatingExecutor(const adapt::Cluster& cluster) : cluster_(cluster) {}

  [[nodiscard]] int segment_count() const override { return cluster_.segments; }
  [[nodiscard]] adapt::Cluster cluster() override { return cluster_; }

  StageResult run(const StageSpec& stage) override { return estimate_of(stage); }
  StageResult adopt(const StageSpec& stage, std::shared_ptr<Hold> /*rows*/) override { return estimate_of(stage); }
  StageResult write(const StageSpec& /*stage*/, WriteFiles /*files*/) override { return {}; }
  StageResult fill_filters(FillFilters /*filters*/) override { return {}; }
  [[nodiscard]] ValueRows rows_of(HoldId /*hold*/) override { return {}; }
  void release(HoldId /*hold*/) override {}

 private:
  static StageResult estimate_of(const StageSpec& stage) {
    return {.figures = {.rows = whole_rows(stage.estimated_rows)}};
  }

  adapt::Cluster cluster_;
};

}  // namespace merganser
