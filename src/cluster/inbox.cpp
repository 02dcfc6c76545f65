#include "cluster/inbox.h"

#include "duckdb/common/exception.hpp"

namespace merganser {
namespace {

void throw_if_lost(const std::string& failure) {
  if (!failure.empty()) {
    throw duckdb::ConnectionException("%s", failure);
  }
}

}  // namespace

void QueryInbox::deliver(Envelope envelope) {
  const std::scoped_lock lock(mutex_);
  messages_.push_back(std::move(envelope));
  arrived_.notify_all();
}

void QueryInbox::fail(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  failure_ = cause;
  arrived_.notify_all();
}

void QueryInbox::throw_if_failed() {
  const std::scoped_lock lock(mutex_);
  throw_if_lost(failure_);
}

std::optional<QueryInbox::Envelope> QueryInbox::receive(std::optional<Clock::time_point> deadline) {
  std::unique_lock lock(mutex_);
  const auto has_news = [this] { return !messages_.empty() || !failure_.empty(); };
  if (!deadline) {
    arrived_.wait(lock, has_news);
  } else if (!arrived_.wait_until(lock, *deadline, has_news)) {
    return std::nullopt;
  }
  throw_if_lost(failure_);
  Envelope envelope = std::move(messages_.front());
  messages_.pop_front();
  return envelope;
}

}  // namespace merganser
