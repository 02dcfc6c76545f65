// Runs one query's stages on the segments, and folds what they report.
#pragma once

#include "cluster/query_channel.h"
#include "exec/exchange/exchange.h"
#include "stage/executor.h"
#include "stage/settings.h"

namespace merganser {

// What a query has learnt of its cluster, and made its decisions by.
struct Circumstances {
  int threads = 1;
  std::uint64_t table_memory = 0;
  std::optional<double> link_bandwidth{};
  std::optional<adapt::Weights> fixed_weights{};

  void fields(auto& io) { io(threads, table_memory, link_bandwidth, fixed_weights); }
};

class ClusterExecutor : public Executor {
 public:
  // The coordinator shares a process with segment 0. It puts and reads rows through `first_exchange`, which is this
  // query's exchange on that segment.
  ClusterExecutor(QueryChannel& channel, Exchange& first_exchange, const Settings& settings);

  // Has the segments open the query, if no stage has done so yet.
  void start();
  // In bytes a second, as the cost model took it. It is 0 if nothing has depended on it.
  [[nodiscard]] double link_bandwidth_used() const { return link_bandwidth_used_.value_or(0); }

  [[nodiscard]] Circumstances circumstances() const;
  // Takes over those of an earlier attempt, so that the planner decides as it did then.
  void assume(const Circumstances& earlier);
  // The segments start to save the hold when they get their next command.
  void save(SavedHold hold) { to_save_.push_back(std::move(hold)); }
  void load(std::vector<SavedHold> holds);

  [[nodiscard]] int segment_count() const override { return cluster_.segments; }
  [[nodiscard]] adapt::Cluster cluster() override;
  [[nodiscard]] adapt::Weights weights() override;
  adapt::Weights fixed_weights() override;
  StageResult run(const StageSpec& stage) override;
  StageResult adopt(const StageSpec& stage, std::shared_ptr<Hold> rows) override;
  StageResult write(const StageSpec& stage, WriteFiles files) override;
  StageResult fill_filters(FillFilters filters) override;
  [[nodiscard]] ValueRows rows_of(HoldId hold) override;
  void release(HoldId hold) override;

 private:
  void learn_link_bandwidth();
  // Adds one pass to `result`, whose figures become those of that pass.
  void run_pass(HoldId stage, bool wants_summary, decltype(Command::work) work, StageResult& result,
                std::span<const StageShare> shares = {});

  QueryChannel& channel_;
  Exchange& first_exchange_;
  Settings settings_;
  adapt::Cluster cluster_;
  std::optional<double> link_bandwidth_used_;
  std::optional<adapt::Weights> fixed_weights_;
  std::vector<SavedHold> to_save_;

  std::mutex mutex_;              // guards released_
  std::vector<HoldId> released_;  // the segments learn of these with the next command
};

}  // namespace merganser
