// One stage on one segment: turns the plan's steps into operators, runs them into a hold, and collects the facts.
#pragma once

#include <map>

#include "duckdb/storage/temporary_memory_manager.hpp"
#include "exec/join/join_record.h"
#include "exec/keys/key_filter.h"
#include "segment/query_parts.h"
#include "segment/shared_table.h"
#include "segment/top_n_bounds.h"

namespace merganser {

class StageRun : public StepPlanner {
 public:
  StageRun(const QueryParts& query, RunStage command);

  // Returns the sealed hold.
  std::shared_ptr<Hold> run(Done& facts);

  // DuckDB calls this for each of our steps, while it plans the stage's operators.
  duckdb::PhysicalOperator& plan(LogicalStep& step, duckdb::PhysicalPlanGenerator& generator) override;

 private:
  struct JoinState {
    JoinRecord record;
    std::atomic<std::uint64_t> build_bytes_moved{0};
    std::atomic<std::uint64_t> probe_bytes_moved{0};
    bool groups_in_table = false;
  };
  struct PreparedJoin {
    duckdb::PhysicalOperator* probe = nullptr;
    std::unique_ptr<BuildSide> build;
  };
  using Generator = duckdb::PhysicalPlanGenerator;

  duckdb::PhysicalOperator& plan_root(Generator& generator);
  duckdb::PhysicalOperator& plan_step(const ReadStep& read, LogicalStep& step, Generator& generator);
  duckdb::PhysicalOperator& plan_step(const ScanStep& scan, LogicalStep& step, Generator& generator);
  duckdb::PhysicalOperator& plan_step(const FilterStep& filter, LogicalStep& step, Generator& generator);
  duckdb::PhysicalOperator& plan_step(const FirstSegmentStep& first, LogicalStep& step, Generator& generator);
  duckdb::PhysicalOperator& plan_step(const JoinStep& join, LogicalStep& step, Generator& generator);
  duckdb::PhysicalOperator& plan_step(const CountStep& count, LogicalStep& step, Generator& generator);
  duckdb::PhysicalOperator& plan_step(const AggregateStep& phase, LogicalStep& step, Generator& generator);
  duckdb::PhysicalOperator& plan_step(const LeadingRowsStep& leading, LogicalStep& step, Generator& generator);
  duckdb::PhysicalOperator& plan_step(const SegmentNumberStep& number, LogicalStep& step, Generator& generator);
  // Plans the probe side, and builds the table.
  PreparedJoin prepare_join(LogicalStep& step, const SharedTable* shared, Generator& generator);
  duckdb::PhysicalOperator& plan_scan(const ScanStep& scan, LogicalStep& step, Generator& generator);
  duckdb::PhysicalOperator& slowed_if_asked(duckdb::PhysicalOperator& source, Generator& generator) const;
  KeyFilter& filter_for(const FilterUse& use);
  void claim_memory();
  void report(Done& facts) const;

  QueryParts query_;
  RunStage command_;
  std::shared_ptr<Hold> hold_;
  std::vector<std::shared_ptr<const KeyFilterSpec>> filter_specs_;
  std::map<std::uint32_t, KeyFilter> filters_;
  std::map<JoinId, JoinState> joins_;
  std::map<CounterId, std::atomic<std::uint64_t>> counters_;
  std::vector<std::function<void(const duckdb::ErrorData&)>> scan_checks_;
  std::shared_ptr<const std::atomic<double>> lone_task_seconds_;
  std::map<const LogicalStep*, PreparedJoin> prepared_joins_;  // those that a grouping above has looked at
  TopNBounds top_n_bounds_;
  bool spills_a_join_ = false;
  duckdb::unique_ptr<duckdb::TemporaryMemoryState> memory_claim_;
};

}  // namespace merganser
