#include "segment/segment_query.h"

#include "base/overloaded.h"
#include "duck/parallel_for.h"
#include "segment/file_writer.h"
#include "segment/filter_filling.h"
#include "segment/stage_run.h"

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

void SegmentQuery::execute(SegmentDatabase& database, Command command, Done& facts) {
  send_late_summary();
  for (const HoldId hold : command.released) {
    exchange_.drop(hold);
  }
  database.catch_up(command.changes.first_shared, command.changes.shared);
  if (!connection_) {
    connect(database, command.changes.own);
  }
  exchange_.compress_replies(command.compress_replies);
  memory().force_spill(command.force_spill);
  adapt::Summary summary = do_work(command, facts);
  if (command.wants_summary) {
    send_summary(command, std::move(summary));
  }
  facts.threads = thread_count(*connection_->connection.context);
  facts.table_memory = memory().share(MemoryUse::kTable);
}

adapt::Summary SegmentQuery::do_work(Command& command, Done& facts) {
  cancellation_.check();
  stage_done_ = 0;
  const QueryParts parts{.connection = connection_->connection,
                         .memory = memory(),
                         .exchange = exchange_,
                         .cancellation = cancellation_,
                         .kept_pages = *kept_pages_,
                         .stage_done = stage_done_};
  adapt::Summary summary;
  std::visit(Overloaded{[](StartOnly) {},
                        [&](RunStage& stage) { summary = StageRun(parts, std::move(stage)).run(facts)->summary(); },
                        [&](FillFilters& fill) { summary.add(fill_filters(parts, std::move(fill))); },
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
  SummaryMessage message{.query = id_, .summary = adapt::encode(summary)};
  const bool is_last = transport_.segment() + 1 == transport_.segment_count();
  switch (is_last ? command.fault : DebugFault::kNone) {
    case DebugFault::kDropSummary:
      return;
    case DebugFault::kDelaySummary:
      late_summary_ = std::move(message);
      return;
    case DebugFault::kCorruptSummary:
      message.summary[message.summary.size() / 2] ^= 1U;
      break;
    case DebugFault::kNone:
      break;
  }
  transport_.send(0, Lane::kControl, encode_message(std::move(message)));
}

void SegmentQuery::send_late_summary() {
  if (late_summary_) {
    transport_.send(0, Lane::kControl, encode_message(*std::exchange(late_summary_, std::nullopt)));
  }
}

Usage SegmentQuery::end() {
  send_late_summary();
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
