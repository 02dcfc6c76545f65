// One segment. It passes each message to the query that the message names.
//
// Each running query has a thread of its own, which carries out that query's commands in order. DuckDB's threads help
// whichever query has work. Further threads serve the blocks of sealed holds, whatever else the segment is doing.
#pragma once

#include <future>

#include "base/cpu_meter.h"
#include "base/work_queue.h"
#include "segment/segment_query.h"
#include "segment/summary_groups.h"

namespace merganser {

// Segment 0's way to the coordinator beside it. Neither function may block.
struct CoordinatorInbox {
  std::function<void(int from, Message message)> on_message;  // a segment's report or request; a Ping for its answer
  std::function<void(int peer, const std::string& cause)> on_failure;
};

class Segment {
 public:
  Segment(std::unique_ptr<Transport> transport, int threads, bool has_process_to_itself, CoordinatorInbox coordinator);
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  Segment(Segment&&) = delete;
  Segment& operator=(Segment&&) = delete;
  ~Segment();

  // These two are for the coordinator, which needs a query's state on segment 0 before it sends any command.
  [[nodiscard]] std::shared_ptr<SegmentQuery> open_query(QueryId id);
  void forget_query(QueryId id);

  // Returns when the coordinator says so. Throws if the cluster fails first.
  void wait_for_shutdown();

 private:
  struct RunningQuery {
    std::shared_ptr<SegmentQuery> state;
    WorkQueue* thread = nullptr;  // null until the first command
    std::optional<double> cpu_at_start{};
    double cpu_reported = 0;
  };
  using RunningQueryPtr = std::shared_ptr<RunningQuery>;

  void on_message(int from, Lane lane, Bytes bytes);
  void on_bulk_message(int from, Bytes bytes);
  void on_command(Command command);
  void on_end(QueryId id);
  void on_fetch(int from, Fetch fetch);
  void on_failure(int peer, const std::string& cause);
  void cancel_all();
  void end_waiting(std::exception_ptr error);
  // The caller of this one holds mutex_.
  RunningQueryPtr find_or_add(QueryId id);
  [[nodiscard]] std::shared_ptr<SegmentQuery> state_of(QueryId id);

  // These run on a query's thread.
  SegmentDatabase& database();
  double cpu_seconds();
  void execute(RunningQuery& query, Command command);
  void end(QueryId id, RunningQuery& query);

  std::unique_ptr<Transport> transport_;
  int threads_;
  MachineShare resources_;
  CoordinatorInbox coordinator_;
  CpuMeter cpu_;
  std::promise<void> shutdown_;

  std::mutex database_mutex_;  // guards database_, which the first command opens
  std::unique_ptr<SegmentDatabase> database_;

  std::mutex mutex_;  // guards the next six
  std::map<QueryId, RunningQueryPtr> queries_;
  std::list<WorkQueue> query_threads_;
  std::vector<WorkQueue*> idle_threads_;
  std::optional<LostPeer> lost_peer_;
  bool is_stopping_ = false;
  bool wait_has_ended_ = false;

  SummaryGroup summary_group_{*transport_};
  WorkQueue block_server_;
};

}  // namespace merganser
