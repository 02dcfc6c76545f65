#include "transport/mailbox.h"

#include <exception>
#include <utility>

namespace merganser::transport {

void Mailbox::open(TransportHandlers handlers) {
  std::unique_lock lock(mutex_);
  handlers_ = std::move(handlers);
  // An event that arrives during this loop joins the queue, so it cannot overtake the earlier events.
  while (state_ == State::kCollecting && !early_.empty()) {
    Event event = std::move(early_.front());
    early_.pop_front();
    handle(std::move(event), lock);
  }
  if (state_ == State::kCollecting) {
    state_ = State::kOpen;
  }
}

void Mailbox::close() {
  std::unique_lock lock(mutex_);
  state_ = State::kClosed;
  early_.clear();
  idle_.wait(lock, [this] { return running_handlers_ == 0; });
}

void Mailbox::deliver(int from, Lane lane, Bytes message) {
  post(Message{.from = from, .lane = lane, .bytes = std::move(message)});
}

void Mailbox::report_failure(int peer, std::string cause) { post(Failure{.peer = peer, .cause = std::move(cause)}); }

void Mailbox::post(Event event) {
  std::unique_lock lock(mutex_);
  if (state_ == State::kCollecting) {
    early_.push_back(std::move(event));
  } else if (state_ == State::kOpen) {
    handle(std::move(event), lock);
  }
}

void Mailbox::handle(Event event, std::unique_lock<std::mutex>& lock) {
  ++running_handlers_;
  lock.unlock();
  std::exception_ptr error;
  try {
    if (auto* message = std::get_if<Message>(&event)) {
      handlers_.on_message(message->from, message->lane, std::move(message->bytes));
    } else if (handlers_.on_failure) {
      const auto& failure = std::get<Failure>(event);
      handlers_.on_failure(failure.peer, failure.cause);
    }
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  if (--running_handlers_ == 0) {
    idle_.notify_all();
  }
  if (error) {
    std::rethrow_exception(error);
  }
}

}  // namespace merganser::transport
