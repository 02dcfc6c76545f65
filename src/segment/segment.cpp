#include "segment/segment.h"

#include "base/overloaded.h"
#include "base/serial_time.h"
#include "duck/idle_memory.h"

namespace merganser {
namespace {

constexpr std::uint32_t kLargestPing = 64U << 20;

}  // namespace

Segment::Segment(std::unique_ptr<Transport> transport, int threads, bool has_process_to_itself,
                 CoordinatorInbox coordinator)
    : transport_(std::move(transport)),
      threads_(threads),
      resources_(resources_of(*transport_)),
      coordinator_(std::move(coordinator)),
      cpu_(has_process_to_itself),
      block_server_(cpu_.thread_name()) {
  transport_->start(
      {.on_message = [this](int from, Lane lane, Bytes bytes) { on_message(from, lane, std::move(bytes)); },
       .on_failure = [this](int peer, const std::string& cause) { on_failure(peer, cause); }});
}

Segment::~Segment() {
  cancel_all();
  // No thread is added once the segment is stopping, so the list needs no lock.
  for (WorkQueue& thread : query_threads_) {
    thread.stop();
  }
  block_server_.stop();
  std::unique_lock lock(mutex_);
  const auto unfinished = std::exchange(queries_, {});
  lock.unlock();
  for (const auto& [id, query] : unfinished) {
    query->state->end();
  }
  // This removes the spill folder, so it comes before the transport's stop, which may end the process.
  database_.reset();
  transport_->stop();
}

Segment::RunningQueryPtr Segment::find_or_add(QueryId id) {
  RunningQueryPtr& query = queries_[id];
  if (!query) {
    query = std::make_shared<RunningQuery>(std::make_shared<SegmentQuery>(id, *transport_));
  }
  return query;
}

std::shared_ptr<SegmentQuery> Segment::open_query(QueryId id) {
  const std::scoped_lock lock(mutex_);
  return find_or_add(id)->state;
}

void Segment::forget_query(QueryId id) {
  const std::scoped_lock lock(mutex_);
  // A query that has a thread leaves when that thread has ended it.
  if (const auto found = queries_.find(id); found != queries_.end() && found->second->thread == nullptr) {
    queries_.erase(found);
  }
}

std::shared_ptr<SegmentQuery> Segment::state_of(QueryId id) {
  const std::scoped_lock lock(mutex_);
  const auto found = queries_.find(id);
  return found != queries_.end() ? found->second->state : nullptr;
}

void Segment::on_message(int from, Lane lane, Bytes bytes) {
  try {
    if (lane == Lane::kBulk) {
      return on_bulk_message(from, std::move(bytes));
    }
    Message message = decode_message(bytes);
    std::visit(
        Overloaded{[&](Command& command) { on_command(std::move(command)); }, [&](EndQuery& end) { on_end(end.query); },
                   [&](Cancel& order) {
                     if (const auto query = state_of(order.query)) {
                       query->cancel();
                     }
                   },
                   [&](Fetch& fetch) { on_fetch(from, std::move(fetch)); }, [&](Shutdown&) { end_waiting(nullptr); },
                   [&](YieldRows& request) {
                     if (const auto query = state_of(request.query)) {
                       query->portions().on_request(request);
                     }
                   },
                   [&](GrantedRows& granted) {
                     if (const auto query = state_of(granted.query)) {
                       query->portions().on_grant(std::move(granted));
                     }
                   },
                   [&](MemberSummary& member) {
                     block_server_.post([this, summary = std::move(member)] { summary_group_.fold(summary); });
                   },
                   [&](Ping& ping) {
                     Bytes answer(std::min(ping.bytes, kLargestPing), 0);
                     append_reply({.query = ping.query}, answer);
                     transport_->send(from, Lane::kBulk, std::move(answer));
                   },
                   [&](auto& report) { coordinator_.on_message(from, std::move(report)); }},
        message);
  } catch (const std::exception& error) {
    on_failure(from, std::string("it sent a message that cannot be read: ") + error.what());
  }
}

void Segment::on_bulk_message(int from, Bytes bytes) {
  FetchReply reply = take_reply(bytes);
  if (reply.reader == 0) {
    return coordinator_.on_message(from, Ping{.query = reply.query});
  }
  if (const auto query = state_of(reply.query)) {
    query->exchange().on_reply(std::move(reply), std::move(bytes));
  }
}

void Segment::on_command(Command command) {
  const std::scoped_lock lock(mutex_);
  if (is_stopping_) {
    return;
  }
  const RunningQueryPtr query = find_or_add(command.query);
  if (query->thread == nullptr) {
    if (idle_threads_.empty()) {
      idle_threads_.push_back(&query_threads_.emplace_back(cpu_.thread_name()));
    }
    query->thread = idle_threads_.back();
    idle_threads_.pop_back();
  }
  query->state->portions().expect(command);
  query->thread->post([this, query, command = std::move(command)]() mutable { execute(*query, std::move(command)); });
}

void Segment::on_end(QueryId id) {
  const std::scoped_lock lock(mutex_);
  const auto found = queries_.find(id);
  if (found == queries_.end() || found->second->thread == nullptr) {
    return;
  }
  found->second->thread->post([this, id, query = found->second] { end(id, *query); });
}

// A fetch for a query that has ended here needs no answer, because its reader has ended too.
void Segment::on_fetch(int from, Fetch fetch) {
  if (const std::shared_ptr<SegmentQuery> query = state_of(fetch.query)) {
    block_server_.post([query, from, fetch = std::move(fetch)] { query->exchange().serve(from, fetch); });
  }
}

void Segment::on_failure(int peer, const std::string& cause) {
  if (coordinator_.on_failure) {
    coordinator_.on_failure(peer, cause);
  }
  if (const std::scoped_lock lock(mutex_); !lost_peer_) {
    lost_peer_ = {.segment = peer, .cause = cause};
  }
  cancel_all();
  end_waiting(std::make_exception_ptr(duckdb::ConnectionException("Segment %d was lost: %s", peer, cause)));
}

void Segment::cancel_all() {
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  const auto running = queries_;
  lock.unlock();
  for (const auto& [id, query] : running) {
    query->state->cancel();
  }
}

void Segment::end_waiting(std::exception_ptr error) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(wait_has_ended_, true)) {
    return;
  }
  error ? shutdown_.set_exception(std::move(error)) : shutdown_.set_value();
}

void Segment::wait_for_shutdown() { shutdown_.get_future().get(); }

SegmentDatabase& Segment::database() {
  const std::scoped_lock lock(database_mutex_);
  if (!database_) {
    database_ = std::make_unique<SegmentDatabase>(threads_, resources_);
  }
  return *database_;
}

// While several queries run, each is shown the time of them all.
double Segment::cpu_seconds() {
  std::vector<clockid_t> clocks = block_server_.cpu_clocks();
  std::unique_lock lock(mutex_);
  for (const WorkQueue& thread : query_threads_) {
    std::ranges::copy(thread.cpu_clocks(), std::back_inserter(clocks));
  }
  lock.unlock();
  std::size_t others = 0;
  if (const std::scoped_lock opened(database_mutex_); database_) {
    others = database_->instance().NumberOfThreads() - 1;  // DuckDB counts the thread that calls it as one of its own.
  }
  return cpu_.seconds(std::move(clocks), others);
}

void Segment::execute(RunningQuery& query, Command command) {
  if (!query.cpu_at_start) {
    query.cpu_at_start = query.cpu_reported = cpu_seconds();
    take_serial_seconds();
  }
  Done facts{.query = command.query};
  SegmentDatabase* opened = nullptr;
  try {
    opened = &database();
    PaceMeter pace([this] { return cpu_seconds(); }, transport_->segments_on_machine());
    query.state->execute(*opened, std::move(command), pace, facts);
    block_server_.allow_threads(facts.threads);
  } catch (const std::exception& exception) {
    const duckdb::ErrorData error(exception);
    const std::scoped_lock lock(mutex_);
    facts.failure = Failure{
        .type = static_cast<std::uint8_t>(error.Type()), .message = error.RawMessage(), .lost_peer = lost_peer_};
  }
  facts.shared_changes_made = opened != nullptr ? opened->changes_made() : 0;
  const double used = cpu_seconds();
  facts.cpu_seconds = std::max(0.0, used - std::exchange(query.cpu_reported, used));
  facts.serial_seconds += take_serial_seconds();
  transport_->send(0, Lane::kControl, encode_message(std::move(facts)));
}

void Segment::end(QueryId id, RunningQuery& query) {
  Usage usage = query.state->end();
  usage.cpu_seconds = std::max(0.0, cpu_seconds() - query.cpu_at_start.value_or(0));
  std::unique_lock lock(mutex_);
  queries_.erase(id);
  idle_threads_.push_back(query.thread);
  const bool is_idle = idle_threads_.size() == query_threads_.size();
  lock.unlock();
  if (const std::scoped_lock opened(database_mutex_); is_idle && database_ && transport_->segment() == 0) {
    shed_idle_memory(database_->instance());
  }
  transport_->send(0, Lane::kControl, encode_message(usage));
}

}  // namespace merganser
