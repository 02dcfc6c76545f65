// All that one query has on one segment: its holds, its connection with its session's settings, its record of memory,
// and its cancellation. It lives from the query's first command to its EndQuery.
#pragma once

#include <mutex>

#include "scan/shares/kept_pages.h"
#include "segment/pace_meter.h"
#include "segment/query_parts.h"
#include "segment/saved_holds.h"
#include "segment/segment_database.h"
#include "segment/stage_portions.h"

namespace merganser {

class SegmentQuery {
 public:
  SegmentQuery(QueryId id, Transport& transport)
      : id_(id), transport_(transport), exchange_(transport, id, cancellation_), portions_(transport) {}

  // Any thread may call these. The coordinator reads its results, and holds its inputs, through those of segment 0.
  [[nodiscard]] Exchange& exchange() { return exchange_; }
  [[nodiscard]] StagePortions& portions() { return portions_; }
  [[nodiscard]] const Cancellation& cancellation() const { return cancellation_; }
  // This exists once the segment has answered one of the query's commands without a failure.
  [[nodiscard]] MemoryBudget& memory() { return *memory_; }
  // How much of its input the running stage has read, from 0 to 1.
  [[nodiscard]] double stage_done() const { return stage_done_; }
  void cancel();

  // The query's own thread calls the rest. This one sends the summary, if one is wanted, and fills in `facts`.
  void execute(SegmentDatabase& database, Command command, PaceMeter& pace, Done& facts);
  // Drops the holds, and hands the connection back.
  Usage end();

 private:
  void connect(SegmentDatabase& database, const std::vector<SettingChange>& settings);
  adapt::Summary do_work(Command& command, PaceMeter& pace, Done& facts);
  void save_holds(const std::vector<SavedHold>& holds);
  [[nodiscard]] DebugFault fault_of(const Command& command) const;
  void send_summary(const Command& command, adapt::Summary summary);
  void send_late_summary();

  QueryId id_;
  Transport& transport_;
  Cancellation cancellation_;
  std::atomic<double> stage_done_{0};
  SegmentDatabase* database_ = nullptr;
  std::optional<MemoryBudget> memory_;
  std::optional<KeptPages> kept_pages_;
  Exchange exchange_;
  StagePortions portions_;
  std::optional<HoldSaver> saver_;
  std::optional<MemberSummary> late_summary_;

  std::mutex mutex_;  // is held to change connection_, and to interrupt it from another thread
  std::unique_ptr<SessionConnection> connection_;
};

}  // namespace merganser
