#include "segment/segment_query.h"

#include "base/overloaded.h"
#include "duck/parallel_for.h"
#include "segment/file_writer.h"
#include "segment/filter_filling.h"
#include "segment/stage_run.h"
#include "segment/summary_groups.h"

namespace merganser {

void SegmentQuery::cancel() {
  {
    const std::scoped_lock lock(mutex_);
    cancellation_.set();
    if (connection_) {
      connection_->connection.Interrupt();
    }
  }
  exchange_.wake_readers();
  portions_.stop();
}

void SegmentQuery::connect(SegmentDatabase& database, const std::vector<SettingChange>& settings) {
  database_ = &database;
  kept_pages_.emplace(memory_.emplace(database.memory()));
  std::unique_ptr<SessionConnection> connection = database.connect(settings);
  // The query that had this connection last may have been cancelled after its final stage.
  connection->connection.context->ClearInterrupt();
  const std::scoped_lock lock(mutex_);
  connection_ = std::move(connection);
}

void SegmentQuery::save_holds(const std::vector<SavedHold>& holds) {
  for (const SavedHold& saved : holds) {
    if (!saver_) {
      saver_.emplace(*connection_->connection.context, "saving holds");
    }
    saver_->save(exchange_.hold(saved.hold), saved.path_on(transport_.segment()));
  }
}

DebugFault SegmentQuery::fault_of(const Command& command) const {
  return transport_.segment() + 1 == transport_.segment_count() ? command.fault : DebugFault::kNone;
}

void SegmentQuery::execute(SegmentDatabase& database, Command command, PaceMeter& pace, Done& facts) {
  send_late_summary();
  save_holds(command.to_save);
  for (const HoldId hold : command.released) {
    exchange_.drop(hold);
  }
  database.catch_up(command.changes.first_shared, command.changes.shared);
  if (!connection_) {
    connect(database, command.changes.own);
  }
  exchange_.set_weights(command.weights);
  exchange_.compress_replies(command.compress_replies);
  memory().force_spill(command.force_spill);
  adapt::Summary summary = do_work(command, pace, facts);
  facts.pace = pace.total();
  if (command.wants_summary) {
    send_summary(command, std::move(summary));
  }
  facts.threads = thread_count(*connection_->connection.context);
  facts.table_memory = memory().share(MemoryUse::kTable);
}

adapt::Summary SegmentQuery::do_work(Command& command, PaceMeter& pace, Done& facts) {
  cancellation_.check();
  stage_done_ = 0;
  const QueryParts parts{.connection = connection_->connection,
                         .memory = memory(),
                         .exchange = exchange_,
                         .cancellation = cancellation_,
                         .kept_pages = *kept_pages_,
                         .stage_done = stage_done_,
                         .portions = portions_,
                         .pace = pace,
                         .feigns_slowness = fault_of(command) == DebugFault::kSlowSegment};
  adapt::Summary summary;
  std::visit(Overloaded{[](StartOnly) {},
                        [&](RunStage& stage) { summary = StageRun(parts, std::move(stage)).run(facts)->summary(); },
                        [&](FillFilters& fill) { summary.add(fill_filters(parts, std::move(fill))); },
                        [&](const LoadHolds& load) {
                          for (const SavedHold& saved : load.holds) {
                            const int segment = transport_.segment();
                            exchange_.put(saved.hold, load_hold(parts.client(), saved.path_on(segment), segment,
                                                                memory(), cancellation_));
                          }
                        },
                        [&](const WriteFiles& write) {
                          facts.written = write_files(parts, write);
                          for (const WrittenFile& file : facts.written) {
                            facts.rows += file.rows;
                          }
                        }},
             command.work);
  return summary;
}

void SegmentQuery::send_summary(const Command& command, adapt::Summary summary) {
  summary.query = command.query;
  summary.stage = command.stage;
  summary.segment = transport_.segment();
  MemberSummary message{
      .query = id_, .command = command.number, .stage = command.stage, .summary = adapt::encode(summary)};
  switch (fault_of(command)) {
    case DebugFault::kDropSummary:
      return;
    case DebugFault::kDelaySummary:
      late_summary_ = std::move(message);
      return;
    case DebugFault::kCorruptSummary:
      message.summary[message.summary.size() / 2] ^= 1U;
      break;
    case DebugFault::kSlowSegment:
    case DebugFault::kNone:
      break;
  }
  send_toward_coordinator(transport_, std::move(message));
}

void SegmentQuery::send_late_summary() {
  if (late_summary_) {
    send_toward_coordinator(transport_, *std::exchange(late_summary_, std::nullopt));
  }
}

Usage SegmentQuery::end() {
  send_late_summary();
  saver_.reset();
  exchange_.drop_all();
  kept_pages_.reset();
  Usage usage{.query = id_, .bytes_received = exchange_.bytes_received()};
  if (memory_) {
    usage.peak_memory_bytes = memory_->usage().peak_bytes;
    usage.spilled_bytes = memory_->usage().spilled_bytes;
  }
  const std::scoped_lock lock(mutex_);
  if (connection_) {
    database_->give_back(std::move(connection_));
  }
  return usage;
}

}  // namespace merganser
