// One query's conversation with the segments: it sends each command to all of them, and waits for all of their answers.
#pragma once

#include "adapt/summary.h"
#include "cluster/dispatcher.h"
#include "cluster/taking_ledger.h"

namespace merganser {

struct Replies {
  std::vector<Done> facts;                      // by segment
  std::optional<adapt::FoldedSummary> summary;  // only if every segment's summary came whole and in time
  std::uint64_t summary_bytes = 0;
  std::vector<std::int64_t> rows_taken{};
};

// One thread at a time may use a channel, except where a member says otherwise.
class QueryChannel {
 public:
  // `own_settings` are those of the query's session, and apply to no other query.
  QueryChannel(Dispatcher& dispatcher, std::vector<SettingChange> own_settings);
  QueryChannel(const QueryChannel&) = delete;
  QueryChannel& operator=(const QueryChannel&) = delete;
  QueryChannel(QueryChannel&&) = delete;
  QueryChannel& operator=(QueryChannel&&) = delete;
  ~QueryChannel() { dispatcher_.close_query(id_); }

  [[nodiscard]] QueryId id() const { return id_; }
  [[nodiscard]] int segment_count() const { return dispatcher_.segment_count(); }
  [[nodiscard]] bool has_begun() const;
  std::optional<double> link_bandwidth() { return dispatcher_.link_bandwidth(id_, *inbox_); }
  [[nodiscard]] adapt::SegmentSpeeds speeds() const { return dispatcher_.speeds(); }

  // Throws the first failure, once every segment has stopped.
  Replies run(Command command, std::chrono::milliseconds summary_timeout, std::span<const StageShare> shares = {},
              TakingLimits taking = {});
  // Frees what the query has on the segments, and returns what it used on each. That list is empty if the query sent
  // no command, or if the cluster has failed.
  std::vector<Usage> end();

  // Any thread may call these two.
  void cancel();
  void throw_if_segment_lost() { inbox_->throw_if_failed(); }

 private:
  enum class State : std::uint8_t { kUnknownToSegments, kOpen, kEnded };

  void send(Command command, std::span<const StageShare> shares);

  Dispatcher& dispatcher_;
  std::shared_ptr<QueryInbox> inbox_ = std::make_shared<QueryInbox>();
  QueryId id_;
  std::uint64_t commands_ = 0;
  std::vector<SettingChange> own_settings_;

  // Messages are sent under this lock, so a segment never gets a Cancel before the query's first command or after its
  // end.
  mutable std::mutex mutex_;
  State state_ = State::kUnknownToSegments;
  bool is_cancelled_ = false;
};

}  // namespace merganser
