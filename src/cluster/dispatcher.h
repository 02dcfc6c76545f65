// The coordinator's end of the network, which all of its queries share. It sends their messages to the segments, and
// sorts the answers into their inboxes.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "cluster/inbox.h"
#include "transport/transport.h"

namespace merganser {

// Any thread may call any member.
class Dispatcher {
 public:
  // `transport` is segment 0's. If all segments are in this process, there is no link to measure.
  Dispatcher(Transport& transport, bool is_one_process)
      : transport_(transport), is_one_process_(is_one_process), speeds_(transport.segment_count()) {}

  [[nodiscard]] int segment_count() const { return transport_.segment_count(); }

  // These two are for the transport's handlers, and do not block.
  void on_message(int from, Message&& message);
  void on_failure(int peer, const std::string& cause);
  void throw_if_failed() const;
  [[nodiscard]] bool has_failed() const;

  // Gives a new query its id. Its answers go to `inbox` until close_query().
  QueryId open_query(std::shared_ptr<QueryInbox> inbox);
  void close_query(QueryId query);
  void send_to_all(const Message& message);
  void send(int to, const Message& message) { transport_.send(to, Lane::kControl, encode_message(message)); }

  // Every segment makes this change to its database before its next command, for whichever query that is.
  void share_change(SessionChange change);
  // The shared changes that some segment may not have made yet.
  [[nodiscard]] SessionChanges pending_changes() const;
  void note_changes_made_everywhere(std::uint64_t count);

  // In bytes a second, or nothing between the segments of one process. The first query to ask measures it.
  std::optional<double> link_bandwidth(QueryId query, QueryInbox& inbox);

  // Speeds are learnt from all queries, so a new query starts with what is known.
  void observe_paces(std::span<const adapt::Pace> paces);
  [[nodiscard]] adapt::SegmentSpeeds speeds() const;

 private:
  double time_ping(QueryId query, QueryInbox& inbox, std::uint32_t bytes);

  Transport& transport_;
  bool is_one_process_;

  std::mutex bandwidth_mutex_;  // guards link_bandwidth_, and is held while that is measured
  std::optional<double> link_bandwidth_;

  mutable std::mutex mutex_;  // guards the members below
  QueryId last_query_ = 0;
  std::map<QueryId, std::shared_ptr<QueryInbox>> inboxes_;
  std::string failure_;
  SessionChanges pending_changes_;
  adapt::SegmentSpeeds speeds_;
};

}  // namespace merganser
