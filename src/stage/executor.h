// Runs the stages that the planner has cut, and answers with figures. The cluster is one executor. Another answers from
// estimates, for EXPLAIN and for tests, and the planner cannot tell which it has.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "adapt/cluster.h"
#include "exec/hold/hold.h"
#include "stage/stage_output.h"
#include "stage/stage_spec.h"

namespace merganser {

using ValueRows = std::vector<std::vector<duckdb::Value>>;

struct StageResult {
  StageFigures figures{};
  std::vector<std::vector<Done>> passes{};  // what each segment reported, for each pass of the stage
  std::uint64_t feedback_bytes = 0;         // of the summaries, filters and match bitmaps that were sent
  std::vector<std::int64_t> rows_taken{};   // by segment: the rows of scans that it took, less those that it yielded
  bool is_resumed = false;                  // an earlier attempt at the statement ran it
  bool is_repeated = false;                 // an earlier attempt began it, and was lost
};

// One executor serves one query. One thread at a time calls it, but any thread may call release().
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  Executor(Executor&&) = delete;
  Executor& operator=(Executor&&) = delete;
  virtual ~Executor() = default;

  [[nodiscard]] virtual int segment_count() const = 0;
  // The segments' threads and memory are known once a stage has run.
  [[nodiscard]] virtual adapt::Cluster cluster() = 0;
  // How to divide work among the segments. The weights follow the segments' speeds until they are fixed, as they must
  // be once a placement rests on them.
  [[nodiscard]] virtual adapt::Weights weights() { return segment_count(); }
  virtual adapt::Weights fixed_weights() { return weights(); }

  virtual StageResult run(const StageSpec& stage) = 0;
  // Takes rows that the coordinator has made on segment 0 as the output of a stage without operators.
  virtual StageResult adopt(const StageSpec& stage, std::shared_ptr<Hold> rows) = 0;
  // Writes a hold to files, as a stage without operators.
  virtual StageResult write(const StageSpec& stage, WriteFiles files) = 0;
  // The result's summary has the words of the filters, unless a segment's were lost.
  virtual StageResult fill_filters(FillFilters filters) = 0;
  // Reads a small hold, in order. An executor that runs nothing returns no rows.
  [[nodiscard]] virtual ValueRows rows_of(HoldId hold) = 0;
  virtual void release(HoldId hold) = 0;
};

}  // namespace merganser
