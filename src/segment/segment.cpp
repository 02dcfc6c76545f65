#include "segment/segment.h"

#include "duck/parallel_for.h"
#include "segment/file_writer.h"
#include "duck/idle_memory.h"
#include "segment/stage_run.h"

namespace merganser {
namespace {

constexpr std::uint32_t kLargestPing = 64U << 20;

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};

}  // namespace

Segment::Segment(std::unique_ptr<Transport> transport, int threads, bool has_process_to_itself,
                 CoordinatorInbox coordinator)
    : transport_(std::move(transport)),
      threads_(threads),
      resources_(resources_of(*transport_)),
      coordinator_(std::move(coordinator)),
      cpu_(has_process_to_itself),
      exchange_(*transport_, cancellation_, cpu_.thread_name()),
      commands_(cpu_.thread_name()) {
  transport_->start(
      {.on_message = [this](int from, Lane lane, Bytes bytes) { on_message(from, lane, std::move(bytes)); },
       .on_failure = [this](int peer, const std::string& cause) { on_failure(peer, cause); }});
}

Segment::~Segment() {
  cancel(std::numeric_limits<QueryId>::max());
  commands_.stop();
  exchange_.stop();
  exchange_.drop_all();
  // Before the transport, whose stop may end the process: this removes the spill folder.
  std::unique_lock lock(mutex_);
  database_.reset();
  lock.unlock();
  transport_->stop();
}

void Segment::on_message(int from, Lane lane, Bytes bytes) {
  try {
    if (lane == Lane::kBulk) {
      FetchReply reply = take_reply(bytes);
      if (reply.reader != 0) return exchange_.on_reply(std::move(reply), std::move(bytes));
      return coordinator_.on_message(from, Ping{});
    }
    Message message = decode_message(bytes);
    std::visit(Overloaded{[&](Command& command) {
                            commands_.post([this, c = std::move(command)]() mutable { execute(std::move(c)); });
                          },
                          [&](EndQuery& end) { commands_.post([this, end] { end_query(end.query); }); },
                          [&](Cancel& order) { cancel(order.query); },
                          [&](Fetch& fetch) { exchange_.on_fetch(from, std::move(fetch)); },
                          [&](Shutdown&) { end_waiting(nullptr); },
                          [&](Ping& ping) {
                            Bytes answer(std::min(ping.bytes, kLargestPing), 0);
                            append_reply({}, answer);
                            transport_->send(from, Lane::kBulk, std::move(answer));
                          },
                          [&](auto& report) { coordinator_.on_message(from, std::move(report)); }},
               message);
  } catch (const std::exception& error) {
    on_failure(from, std::string("it sent a message that cannot be read: ") + error.what());
  }
}

void Segment::on_failure(int peer, const std::string& cause) {
  if (coordinator_.on_failure) coordinator_.on_failure(peer, cause);
  cancel(std::numeric_limits<QueryId>::max());
  end_waiting(std::make_exception_ptr(duckdb::ConnectionException("Segment %d was lost: %s", peer, cause)));
}

void Segment::end_waiting(std::exception_ptr error) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(wait_has_ended_, true)) return;
  error ? shutdown_.set_exception(std::move(error)) : shutdown_.set_value();
}

void Segment::wait_for_shutdown() { shutdown_.get_future().get(); }

void Segment::cancel(QueryId query) {
  {
    const std::scoped_lock lock(mutex_);
    last_cancelled_ = std::max(last_cancelled_, query);
    if (query_ > last_cancelled_) return;
    cancellation_.set(true);
    if (database_ && !is_catching_up_) database_->client().Interrupt();
  }
  exchange_.wake_readers();
}

MemoryBudget& Segment::memory() { return database().memory(); }

SegmentDatabase& Segment::database() {
  if (!database_) {
    auto started = std::make_unique<SegmentDatabase>(threads_, resources_);
    const std::scoped_lock lock(mutex_);
    database_ = std::move(started);
  }
  return *database_;
}

void Segment::begin_query(QueryId query) {
  const std::scoped_lock lock(mutex_);
  if (query_ == query) return;
  query_ = query;
  cancellation_.set(query <= last_cancelled_);
  cpu_.start();
  reported_cpu_seconds_ = 0;
}

double Segment::cpu_seconds() {
  return cpu_.seconds(thread_count(database().client()) + (exchange_.has_served() ? 1 : 0));
}

// A cancel must not stop a change halfway, or this segment would go on with a setting that the others do not have.
void Segment::catch_up(const Command& command) {
  const auto mark = [this](bool is_catching_up) {
    const std::scoped_lock lock(mutex_);
    is_catching_up_ = is_catching_up;
  };
  mark(true);
  try {
    database().catch_up(command.first_statement, command.session_statements);
  } catch (...) {
    mark(false);
    throw;
  }
  mark(false);
}

void Segment::execute(Command command) {
  if (late_summary_) tell_coordinator(*std::exchange(late_summary_, std::nullopt));
  begin_query(command.query);
  Done facts{.query = command.query};
  try {
    for (const HoldId hold : command.released) exchange_.drop(hold);
    catch_up(command);
    exchange_.compress_replies(command.compress_replies);
    memory().force_spill(command.force_spill);
    adapt::Summary summary = do_work(command, facts);
    if (command.wants_summary) send_summary(command, std::move(summary));
    facts.threads = thread_count(database().client());
    facts.table_memory = memory().share(MemoryUse::kTable);
    const double used = cpu_seconds();
    facts.cpu_seconds = std::max(0.0, used - std::exchange(reported_cpu_seconds_, used));
  } catch (const std::exception& exception) {
    const duckdb::ErrorData error(exception);
    facts.failure = Failure{.type = static_cast<std::uint8_t>(error.Type()), .message = error.RawMessage()};
  }
  facts.statements_run = database_ ? database_->statements_run() : 0;
  tell_coordinator(facts);
}

adapt::Summary Segment::do_work(Command& command, Done& facts) {
  cancellation_.check();
  const SegmentParts parts{
      .database = database(), .exchange = exchange_, .cancellation = cancellation_, .stage_done = stage_done_};
  stage_done_ = 0;
  return std::visit(Overloaded{[&](StartOnly) { return adapt::Summary{}; },
                               [&](RunStage& stage) { return Stage(parts, std::move(stage)).run(facts)->summary(); },
                               [&](FillFilters& fill) { return fill_filters(std::move(fill)); },
                               [&](WriteFiles& write) {
                                 facts.written = wire::encode(write_files(parts, write));
                                 return adapt::Summary{};
                               }},
                    command.work);
}

adapt::Summary Segment::fill_filters(FillFilters fill) {
  const std::shared_ptr<Hold> hold = exchange_.hold(fill.hold);
  adapt::BloomFilters filled;
  filled.words.resize(fill.requests.size());
  parallel_for(database().client(), fill.requests.size(), [&](std::size_t r) {
    FilterRequest& request = fill.requests[r];
    request.filter.words.resize(request.word_count);
    const LogicalType& type = hold->types()[request.column];
    const auto keys = std::make_unique<KeyColumn>(type);
    DataChunk column;
    column.Initialize(duckdb::Allocator::DefaultAllocator(), {type});
    LocalSlices rows(hold, {Take{}});
    BatchCursor batches(rows);
    while (const Slice* batch = batches.next()) {
      cancellation_.check();
      column.Reset();
      read_column(*batch, request.column, column.data[0]);
      keys->read(column.data[0], nullptr, batch->rows.size());
      add_to_filter(*keys, batch->rows.size(), request.filter);
    }
    filled.words[r] = std::move(request.filter.words);
  });
  adapt::Summary summary;
  summary.add(std::move(filled));
  return summary;
}

void Segment::send_summary(const Command& command, adapt::Summary summary) {
  summary.query = command.query;
  summary.stage = command.stage;
  summary.segment = transport_->segment();
  SummaryMessage message{.summary = adapt::encode(summary)};
  const bool is_last = transport_->segment() + 1 == transport_->segment_count();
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
  tell_coordinator(std::move(message));
}

void Segment::end_query(QueryId query) {
  exchange_.drop_all();
  Usage usage{.query = query, .bytes_received = exchange_.take_bytes_received()};
  if (database_) {
    const MemoryBudget::Usage memory = database_->memory().take_usage();
    usage.cpu_seconds = cpu_seconds();
    usage.peak_memory_bytes = memory.peak_bytes;
    usage.spilled_bytes = memory.spilled_bytes;
    if (transport_->segment() == 0) shed_idle_memory(*database_->client().db);
  }
  tell_coordinator(usage);
}

void Segment::tell_coordinator(const Message& message) { transport_->send(0, Lane::kControl, encode_message(message)); }

}  // namespace merganser
