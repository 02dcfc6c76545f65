// On many segments, summaries are folded in groups first, so that the coordinator folds only one from each group.
#pragma once

#include <map>
#include <mutex>

#include "adapt/summary_collector.h"
#include "protocol/messages.h"
#include "transport/transport.h"

namespace merganser {

// Sends one segment's summary to the first segment of its group, or straight to the coordinator.
void send_toward_coordinator(Transport& transport, MemberSummary summary);

// The work of a group's first segment. If a member's summary is lost or damaged, the coordinator gets none from the
// group. Any thread may call fold().
class SummaryGroup {
 public:
  explicit SummaryGroup(Transport& transport) : transport_(transport) {}

  void fold(const MemberSummary& member);

 private:
  Transport& transport_;
  std::mutex mutex_;
  // By query and command. A member's summary may come before its query has begun here, or after it has ended.
  std::map<std::pair<QueryId, std::uint64_t>, adapt::SummaryCollector> unfinished_;
};

}  // namespace merganser
