// The coordinator's side of the protocol: sends one command to every segment and waits for them all.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

#include "adapt/summary_collector.h"
#include "segment/segment.h"

namespace merganser {

struct Replies {
  std::vector<Done> facts;                // by segment
  std::optional<adapt::FoldedSummary> picture;  // only if every segment's summary came whole and in time
  std::uint64_t summary_bytes = 0;
};

// One thread at a time, unless marked.
class Dispatcher {
 public:
  // `transports` are the segments of this process, segment 0 first.
  Dispatcher(std::vector<std::unique_ptr<Transport>> transports, int threads);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  Dispatcher(Dispatcher&&) = delete;
  Dispatcher& operator=(Dispatcher&&) = delete;
  ~Dispatcher();

  [[nodiscard]] int segment_count() const { return segment_count_; }
  [[nodiscard]] Segment& first_segment() { return *segments_[0]; }

  // Throws the first failure, once every segment has stopped.
  Replies run(Command command, const std::vector<SessionChange>& session_statements,
              std::chrono::milliseconds summary_timeout);
  // By segment. Empty if the cluster has failed.
  std::vector<Usage> end_query(QueryId query);
  // Any thread.
  void cancel(QueryId query);
  // Any thread. Throws if a segment was lost.
  void check_cluster();

  // Bytes a second; measured once. Nothing between segments of one process.
  std::optional<double> link_bandwidth();

 private:
  using Clock = std::chrono::steady_clock;
  struct Envelope {
    int from;
    Message message;
  };

  void send_to_all(const Message& message);
  // Nothing at the deadline. Throws if the cluster has failed.
  std::optional<Envelope> receive(std::optional<Clock::time_point> deadline = std::nullopt);
  double time_ping(std::uint32_t bytes);

  int segment_count_;
  std::uint64_t statements_run_ = 0;  // by every segment
  std::optional<double> link_bandwidth_;

  std::mutex mutex_;  // guards these two
  std::deque<Envelope> inbox_;
  std::string cluster_failure_;
  std::condition_variable arrived_;

  std::vector<std::unique_ptr<Segment>> segments_;
};

}  // namespace merganser
