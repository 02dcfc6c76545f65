#include "cluster/query_channel.h"

#include <format>

#include "adapt/summary_collector.h"
#include "duckdb/common/exception.hpp"

namespace merganser {
namespace {

[[noreturn]] void throw_failure(int segment, const Failure& failure) {
  auto type = static_cast<duckdb::ExceptionType>(failure.type);
  if (type == duckdb::ExceptionType::INTERRUPT) {
    throw duckdb::InterruptException();
  }
  // These two types would make the coordinator's own database refuse every later statement.
  if (type == duckdb::ExceptionType::INTERNAL || type == duckdb::ExceptionType::FATAL) {
    type = duckdb::ExceptionType::EXECUTOR;
  }
  const std::size_t first_line = std::min(failure.message.find('\n'), failure.message.size());
  throw duckdb::Exception(type,
                          std::string(failure.message).insert(first_line, std::format(" (on segment {})", segment)));
}

}  // namespace

QueryChannel::QueryChannel(Dispatcher& dispatcher, std::vector<SettingChange> own_settings)
    : dispatcher_(dispatcher), id_(dispatcher.open_query(inbox_)), own_settings_(std::move(own_settings)) {}

bool QueryChannel::has_begun() const {
  const std::scoped_lock lock(mutex_);
  return state_ != State::kUnknownToSegments;
}

void QueryChannel::send(Command command, std::span<const StageShare> shares) {
  command.changes = dispatcher_.pending_changes();
  command.changes.own = std::exchange(own_settings_, {});
  const std::scoped_lock lock(mutex_);
  if (is_cancelled_ || state_ == State::kEnded) {
    throw duckdb::InterruptException();
  }
  state_ = State::kOpen;
  Message message = std::move(command);
  if (shares.empty()) {
    return dispatcher_.send_to_all(message);
  }
  for (int to = segment_count() - 1; to >= 0; --to) {
    std::get<RunStage>(std::get<Command>(message).work).share = shares[to];
    dispatcher_.send(to, message);
  }
}

Replies QueryChannel::run(Command command, std::chrono::milliseconds summary_timeout,
                          std::span<const StageShare> shares, TakingLimits taking) {
  command.query = id_;
  command.number = ++commands_;
  TakingLedger ledger(command, shares, taking, std::bind_front(&Dispatcher::send, &dispatcher_));
  adapt::SummaryCollector collector(id_, command.stage, segment_count());
  bool awaits_summaries = command.wants_summary;
  send(std::move(command), shares);

  Replies replies{.facts = std::vector<Done>(segment_count()), .summary = {}};
  std::optional<int> first_failed;
  std::optional<QueryInbox::Clock::time_point> deadline;
  for (int running = segment_count(); running > 0 || (awaits_summaries && !first_failed);) {
    std::optional<QueryInbox::Envelope> envelope = inbox_->receive(deadline);
    if (!envelope) {
      break;
    }
    if (const auto* summary = std::get_if<SummaryMessage>(&envelope->message)) {
      replies.summary_bytes += summary->summary.size();
      const bool damaged =
          collector.accept(summary->summary, summary->members) == adapt::SummaryCollector::Receipt::kDamaged;
      if (damaged || collector.complete()) {
        awaits_summaries = false;
      }
    } else if (const auto* want = std::get_if<WantRows>(&envelope->message)) {
      ledger.on_want(envelope->from, *want);
    } else if (auto* yielded = std::get_if<YieldedRows>(&envelope->message)) {
      ledger.on_yielded(envelope->from, std::move(*yielded));
    } else if (auto* done = std::get_if<Done>(&envelope->message)) {
      if (done->failure && done->failure->lost_peer) {
        dispatcher_.on_failure(done->failure->lost_peer->segment, done->failure->lost_peer->cause);
        throw_if_segment_lost();
      }
      if (done->failure && !first_failed) {
        first_failed = envelope->from;
        cancel();
      }
      replies.facts.at(envelope->from) = std::move(*done);
      if (--running == 0) {
        deadline = QueryInbox::Clock::now() + summary_timeout;
      }
    }
  }
  dispatcher_.note_changes_made_everywhere(
      std::ranges::min_element(replies.facts, {}, &Done::shared_changes_made)->shared_changes_made);
  if (first_failed) {
    throw_failure(*first_failed, replies.facts[*first_failed].failure.value_or(Failure{}));
  }
  std::vector<adapt::Pace> paces(segment_count());
  std::ranges::transform(replies.facts, paces.begin(), &Done::pace);
  dispatcher_.observe_paces(paces);
  replies.rows_taken = ledger.rows_taken();
  replies.summary = collector.take();
  return replies;
}

std::vector<Usage> QueryChannel::end() {
  {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(state_, State::kEnded) != State::kOpen) {
      return {};
    }
    dispatcher_.send_to_all(EndQuery{.query = id_});
  }
  std::vector<Usage> usage(segment_count());
  try {
    for (int waiting = segment_count(); waiting > 0;) {
      const std::optional<QueryInbox::Envelope> envelope = inbox_->receive();
      const auto* report = envelope ? std::get_if<Usage>(&envelope->message) : nullptr;
      if (report == nullptr) {
        continue;
      }
      usage.at(envelope->from) = *report;
      --waiting;
    }
  } catch (const duckdb::ConnectionException&) {
    usage.clear();
  }
  return usage;
}

void QueryChannel::cancel() {
  const std::scoped_lock lock(mutex_);
  is_cancelled_ = true;
  if (state_ == State::kOpen) {
    dispatcher_.send_to_all(Cancel{.query = id_});
  }
}

}  // namespace merganser
