#include "server/session/client.h"

#include "server/auth/scram.h"
#include "server/limits.h"
#include "server/wire/bytes.h"

namespace merganser::server {

FatalError shutdown_error() { return {kShuttingDown, "The server is shutting down"}; }

Client::Client(std::int32_t id, std::unique_ptr<Socket> socket)
    : id_(id),
      secret_(ByteReader(random_bytes(sizeof secret_), kProtocolViolation).number<std::int32_t>()),
      socket_(std::move(socket)),
      login_deadline_(Clock::now() + kTimeToAuthenticate) {}

void Client::note_authenticated() {
  const std::scoped_lock lock(mutex_);
  login_deadline_.reset();
}

void Client::begin_work(Session& session, std::chrono::milliseconds timeout) {
  const std::scoped_lock lock(mutex_);
  working_ = &session;
  work_deadline_ = timeout.count() == 0 ? std::nullopt : std::optional(Clock::now() + timeout);
}

std::optional<PgError> Client::end_work() {
  const std::scoped_lock lock(mutex_);
  if (working_ != nullptr) {
    std::exchange(working_, nullptr)->clear_interrupt();
  }
  return std::exchange(cancelled_for_, std::nullopt);
}

void Client::set_at_rest(bool is_at_rest) {
  {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(is_at_rest_, is_at_rest) && !is_at_rest) {
      return;
    }
  }
  throw_if_dismissed();
}

void Client::throw_if_dismissed() const {
  const std::scoped_lock lock(mutex_);
  if (is_dismissed_) {
    throw shutdown_error();
  }
}

void Client::cancel(const PgError& cause) {
  const std::scoped_lock lock(mutex_);
  cancel_with_lock(cause);
}

void Client::cancel_with_lock(const PgError& cause) {
  if (working_ == nullptr) {
    return;
  }
  if (!cancelled_for_) {
    cancelled_for_ = cause;
  }
  working_->interrupt();
}

void Client::watch() {
  const std::scoped_lock lock(mutex_);
  if (login_deadline_ && Clock::now() > *login_deadline_) {
    socket_->stop_writing();
  } else if (working_ == nullptr) {
    return;
  } else if (cancelled_for_) {
    working_->interrupt();  // Work has several steps, and each starts afresh.
  } else if (work_deadline_ && Clock::now() > *work_deadline_) {
    cancel_with_lock({kCancelled, "canceling statement due to statement timeout"});
  } else if (socket_->has_hung_up()) {
    cancel_with_lock({kCancelled, "canceling statement because the client has gone"});
  }
}

void Client::dismiss() {
  const std::scoped_lock lock(mutex_);
  is_dismissed_ = true;
  if (is_at_rest_) {
    socket_->stop_reading();
  }
}

}  // namespace merganser::server
