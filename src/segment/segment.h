// One segment: does what the coordinator's messages say, one at a time, and serves its holds meanwhile.
#pragma once

#include <future>

#include "exec/exchange/exchange.h"
#include "base/cpu_meter.h"
#include "segment/segment_database.h"

namespace merganser {

// Segment 0's way to the coordinator beside it. Neither may block.
struct CoordinatorInbox {
  std::function<void(int from, Message message)> on_message;  // Done, SummaryMessage and Usage; a Ping for its answer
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

  [[nodiscard]] Transport& transport() { return *transport_; }
  // The coordinator reads its results, and holds its inputs, through these of segment 0.
  [[nodiscard]] Exchange& exchange() { return exchange_; }
  [[nodiscard]] const Cancellation& cancellation() const { return cancellation_; }
  // Only once the segment has answered a command.
  [[nodiscard]] MemoryBudget& memory();

  // Any thread. How much of its input the running stage has read, from 0 to 1.
  [[nodiscard]] double stage_done() const { return stage_done_; }

  // Returns when the coordinator says so. Throws if the cluster fails first.
  void wait_for_shutdown();

 private:
  void on_message(int from, Lane lane, Bytes bytes);
  void on_failure(int peer, const std::string& cause);
  void cancel(QueryId query);
  void end_waiting(std::exception_ptr error);

  // These run on the command thread.
  SegmentDatabase& database();
  void begin_query(QueryId query);
  double cpu_seconds();
  void catch_up(const Command& command);
  void execute(Command command);
  adapt::Summary do_work(Command& command, Done& facts);
  adapt::Summary fill_filters(FillFilters fill);
  void send_summary(const Command& command, adapt::Summary summary);
  void end_query(QueryId query);
  void tell_coordinator(const Message& message);

  std::unique_ptr<Transport> transport_;
  int threads_;
  MachineShare resources_;
  CoordinatorInbox coordinator_;
  CpuMeter cpu_;
  double reported_cpu_seconds_ = 0;
  Cancellation cancellation_;
  std::atomic<double> stage_done_{0};

  std::mutex mutex_;  // guards these five
  std::unique_ptr<SegmentDatabase> database_;
  QueryId query_ = 0;
  QueryId last_cancelled_ = 0;
  bool is_catching_up_ = false;
  bool wait_has_ended_ = false;

  std::promise<void> shutdown_;
  std::optional<SummaryMessage> late_summary_;
  Exchange exchange_;
  WorkQueue commands_;
};

}  // namespace merganser
