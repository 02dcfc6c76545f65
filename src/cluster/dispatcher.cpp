#include "cluster/dispatcher.h"

#include <format>

namespace merganser {
namespace {

constexpr std::uint32_t kFirstPingBytes = 256U << 10;
constexpr std::uint32_t kLastPingBytes = 4U << 20;
constexpr double kLongEnoughSeconds = 0.02;

[[noreturn]] void throw_failure(int segment, const Failure& failure) {
  auto type = static_cast<duckdb::ExceptionType>(failure.type);
  if (type == duckdb::ExceptionType::INTERRUPT) throw duckdb::InterruptException();
  // Those would make the coordinator's own database refuse every later statement.
  if (type == duckdb::ExceptionType::INTERNAL || type == duckdb::ExceptionType::FATAL)
    type = duckdb::ExceptionType::EXECUTOR;
  const std::size_t first_line = std::min(failure.message.find('\n'), failure.message.size());
  throw duckdb::Exception(type,
                          std::string(failure.message).insert(first_line, std::format(" (on segment {})", segment)));
}

void throw_if_lost(const std::string& cluster_failure) {
  if (!cluster_failure.empty()) throw duckdb::ConnectionException("%s", cluster_failure);
}

}  // namespace

Dispatcher::Dispatcher(std::vector<std::unique_ptr<Transport>> transports, int threads)
    : segment_count_(transports.at(0)->segment_count()) {
  CoordinatorInbox inbox{.on_message =
                             [this](int from, Message message) {
                               const std::scoped_lock lock(mutex_);
                               inbox_.push_back({.from = from, .message = std::move(message)});
                               arrived_.notify_all();
                             },
                         .on_failure =
                             [this](int peer, const std::string& cause) {
                               const std::scoped_lock lock(mutex_);
                               if (cluster_failure_.empty())
                                 cluster_failure_ = std::format("Segment {} was lost: {}", peer, cause);
                               arrived_.notify_all();
                             }};
  for (auto& transport : transports) {
    segments_.push_back(std::make_unique<Segment>(std::move(transport), threads, transports.size() == 1, inbox));
  }
}

Dispatcher::~Dispatcher() {
  send_to_all(Shutdown{});
  while (!segments_.empty()) segments_.pop_back();
}

void Dispatcher::send_to_all(const Message& message) {
  Bytes bytes = encode_message(message);
  for (int to = segment_count_ - 1; to > 0; --to) first_segment().transport().send(to, Lane::kControl, bytes);
  first_segment().transport().send(0, Lane::kControl, std::move(bytes));
}

std::optional<Dispatcher::Envelope> Dispatcher::receive(std::optional<Clock::time_point> deadline) {
  std::unique_lock lock(mutex_);
  const auto has_news = [this] { return !inbox_.empty() || !cluster_failure_.empty(); };
  if (!deadline) {
    arrived_.wait(lock, has_news);
  } else if (!arrived_.wait_until(lock, *deadline, has_news)) {
    return std::nullopt;
  }
  throw_if_lost(cluster_failure_);
  Envelope envelope = std::move(inbox_.front());
  inbox_.pop_front();
  return envelope;
}

Replies Dispatcher::run(Command command, const std::vector<SessionChange>& session_statements,
                        std::chrono::milliseconds summary_timeout) {
  command.first_statement = statements_run_;
  command.session_statements.assign(session_statements.begin() + static_cast<std::ptrdiff_t>(statements_run_),
                                    session_statements.end());
  const QueryId query = command.query;
  adapt::SummaryCollector collector(query, command.stage, segment_count_);
  bool awaits_summaries = command.wants_summary;
  send_to_all(std::move(command));

  Replies replies{.facts = std::vector<Done>(segment_count_), .picture = {}};
  std::optional<int> first_failed;
  std::optional<Clock::time_point> deadline;
  for (int running = segment_count_; running > 0 || (awaits_summaries && !first_failed);) {
    std::optional<Envelope> envelope = receive(deadline);
    if (!envelope) break;
    if (const auto* summary = std::get_if<SummaryMessage>(&envelope->message)) {
      replies.summary_bytes += summary->summary.size();
      const bool damaged = collector.accept(summary->summary) == adapt::SummaryCollector::Receipt::kDamaged;
      if (damaged || collector.complete()) awaits_summaries = false;
    } else if (auto* done = std::get_if<Done>(&envelope->message); done != nullptr && done->query == query) {
      if (done->failure && !first_failed) {
        first_failed = envelope->from;
        cancel(query);
      }
      replies.facts.at(envelope->from) = std::move(*done);
      if (--running == 0) deadline = Clock::now() + summary_timeout;
    }
  }
  statements_run_ =
      std::max(statements_run_, std::ranges::min(replies.facts, {}, &Done::statements_run).statements_run);
  if (first_failed) throw_failure(*first_failed, replies.facts[*first_failed].failure.value_or(Failure{}));
  replies.picture = collector.take();
  return replies;
}

std::vector<Usage> Dispatcher::end_query(QueryId query) {
  send_to_all(EndQuery{.query = query});
  std::vector<Usage> usage(segment_count_);
  try {
    for (int waiting = segment_count_; waiting > 0;) {
      const std::optional<Envelope> envelope = receive();
      const auto* report = envelope ? std::get_if<Usage>(&envelope->message) : nullptr;
      if (report == nullptr || report->query != query) continue;
      usage.at(envelope->from) = *report;
      --waiting;
    }
  } catch (const duckdb::ConnectionException&) {
    usage.clear();
  }
  return usage;
}

void Dispatcher::cancel(QueryId query) { send_to_all(Cancel{.query = query}); }

void Dispatcher::check_cluster() {
  const std::scoped_lock lock(mutex_);
  throw_if_lost(cluster_failure_);
}

double Dispatcher::time_ping(std::uint32_t bytes) {
  const Clock::time_point start = Clock::now();
  first_segment().transport().send(segment_count_ - 1, Lane::kControl, encode_message(Ping{.bytes = bytes}));
  for (auto answer = receive(); answer && !std::holds_alternative<Ping>(answer->message);) answer = receive();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::optional<double> Dispatcher::link_bandwidth() {
  if (link_bandwidth_ || std::cmp_equal(segments_.size(), segment_count_)) return link_bandwidth_;
  // A small message would time only the latency, or a link's allowance for bursts.
  for (std::uint32_t bytes = kFirstPingBytes; !link_bandwidth_; bytes *= 4) {
    const double seconds = time_ping(bytes);
    if (seconds >= kLongEnoughSeconds || bytes >= kLastPingBytes)
      link_bandwidth_ = bytes / std::min(seconds, time_ping(bytes));
  }
  return link_bandwidth_;
}

}  // namespace merganser
