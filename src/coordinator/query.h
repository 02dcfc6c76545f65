// All that one query has at the coordinator. It joins the query's planner to an executor, and a recorder to both.
#pragma once

#include "cluster/cluster_executor.h"
#include "cluster/resuming_executor.h"
#include "coordinator/engine.h"
#include "coordinator/segment_set.h"
#include "planner/plan_part.h"
#include "profile/recorder.h"

namespace merganser {

// One thread at a time may use a query, except where a member says otherwise.
class Query {
 public:
  Query(SegmentSet& segments, StatementSetup setup);

  [[nodiscard]] const StatementSetup& setup() const { return setup_; }
  [[nodiscard]] PlanListener& listener() { return recorder_; }

  // Returns an empty hold on segment 0, for rows that the coordinator reads itself.
  [[nodiscard]] std::shared_ptr<Hold> make_input(const Types& types);
  // `inputs` are the sealed holds of the part's inputs. If the part writes files, the result has no output.
  PartResult run_part(duckdb::ClientContext& client, DistributedPart part, std::vector<std::shared_ptr<Hold>> inputs,
                      bool writes_files);
  // Frees what the query has on every segment.
  StatementOutcome finish();

  // Any thread may call these.
  [[nodiscard]] SegmentQuery& on_first_segment() const { return *on_first_segment_; }
  void interrupt() { channel_.cancel(); }
  void throw_if_segment_lost() { channel_.throw_if_segment_lost(); }
  [[nodiscard]] StageProgress progress() const;

 private:
  [[nodiscard]] PlanningContext make_planning_context();
  void describe_speeds(Profile& profile) const;

  Segment& first_segment_;
  StatementSetup setup_;
  QueryChannel channel_;
  std::shared_ptr<SegmentQuery> on_first_segment_;
  std::shared_ptr<ClusterExecutor> cluster_;
  std::shared_ptr<ResumingExecutor> resuming_;  // null unless stages are kept
  Recorder recorder_;
  PlanningContext planning_;
  std::vector<WrittenFile> written_;
};

}  // namespace merganser
