#include "cluster/dispatcher.h"

#include <format>

#include "base/overloaded.h"
#include "duckdb/common/exception.hpp"

namespace merganser {
namespace {

constexpr std::uint32_t kFirstPingBytes = 256U << 10;
constexpr std::uint32_t kLastPingBytes = 4U << 20;
constexpr double kLongEnoughSeconds = 0.02;

}  // namespace

void Dispatcher::on_message(int from, Message&& message) {
  const QueryId query = std::visit(
      Overloaded{[](const Shutdown&) { return QueryId{0}; }, [](const auto& other) { return other.query; }}, message);
  const std::scoped_lock lock(mutex_);
  // A summary may come after its query has ended.
  if (const auto found = inboxes_.find(query); found != inboxes_.end()) {
    found->second->deliver({.from = from, .message = std::move(message)});
  }
}

void Dispatcher::on_failure(int peer, const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  if (!failure_.empty()) {
    return;
  }
  failure_ = std::format("Segment {} was lost: {}", peer, cause);
  for (const auto& [query, inbox] : inboxes_) {
    inbox->fail(failure_);
  }
}

void Dispatcher::throw_if_failed() const {
  const std::scoped_lock lock(mutex_);
  if (!failure_.empty()) {
    throw duckdb::ConnectionException("%s", failure_);
  }
}

bool Dispatcher::has_failed() const {
  const std::scoped_lock lock(mutex_);
  return !failure_.empty();
}

void Dispatcher::observe_paces(std::span<const adapt::Pace> paces) {
  const std::scoped_lock lock(mutex_);
  speeds_.observe(paces);
}

adapt::SegmentSpeeds Dispatcher::speeds() const {
  const std::scoped_lock lock(mutex_);
  return speeds_;
}

QueryId Dispatcher::open_query(std::shared_ptr<QueryInbox> inbox) {
  const std::scoped_lock lock(mutex_);
  if (!failure_.empty()) {
    inbox->fail(failure_);
  }
  inboxes_[++last_query_] = std::move(inbox);
  return last_query_;
}

void Dispatcher::close_query(QueryId query) {
  const std::scoped_lock lock(mutex_);
  inboxes_.erase(query);
}

void Dispatcher::send_to_all(const Message& message) {
  Bytes bytes = encode_message(message);
  for (int to = segment_count() - 1; to > 0; --to) {
    transport_.send(to, Lane::kControl, bytes);
  }
  transport_.send(0, Lane::kControl, std::move(bytes));
}

void Dispatcher::share_change(SessionChange change) {
  const std::scoped_lock lock(mutex_);
  pending_changes_.shared.push_back(std::move(change));
}

SessionChanges Dispatcher::pending_changes() const {
  const std::scoped_lock lock(mutex_);
  return pending_changes_;
}

void Dispatcher::note_changes_made_everywhere(std::uint64_t count) {
  const std::scoped_lock lock(mutex_);
  if (count <= pending_changes_.first_shared) {
    return;
  }
  std::vector<SessionChange>& shared = pending_changes_.shared;
  const std::size_t made = std::min<std::uint64_t>(count - pending_changes_.first_shared, shared.size());
  shared.erase(shared.begin(), shared.begin() + static_cast<std::ptrdiff_t>(made));
  pending_changes_.first_shared += made;
}

double Dispatcher::time_ping(QueryId query, QueryInbox& inbox, std::uint32_t bytes) {
  const auto start = QueryInbox::Clock::now();
  transport_.send(segment_count() - 1, Lane::kControl, encode_message(Ping{.query = query, .bytes = bytes}));
  for (auto answer = inbox.receive(); answer && !std::holds_alternative<Ping>(answer->message);) {
    answer = inbox.receive();
  }
  return std::chrono::duration<double>(QueryInbox::Clock::now() - start).count();
}

std::optional<double> Dispatcher::link_bandwidth(QueryId query, QueryInbox& inbox) {
  if (is_one_process_) {
    return std::nullopt;
  }
  const std::scoped_lock lock(bandwidth_mutex_);
  // A small message would time only the latency, or a link's allowance for bursts.
  for (std::uint32_t bytes = kFirstPingBytes; !link_bandwidth_; bytes *= 4) {
    const double seconds = time_ping(query, inbox, bytes);
    if (seconds >= kLongEnoughSeconds || bytes >= kLastPingBytes) {
      link_bandwidth_ = bytes / std::min(seconds, time_ping(query, inbox, bytes));
    }
  }
  return link_bandwidth_;
}

}  // namespace merganser
