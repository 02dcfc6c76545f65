// The receiving end of a transport: it runs the handlers between open() and close().
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <variant>

#include "transport/transport.h"

namespace merganser::transport {

// A mailbox is thread-safe. Handlers run on the caller's thread with no lock held, so they may send.
class Mailbox {
 public:
  // Passes the events that have arrived so far to the handlers, in order.
  void open(TransportHandlers handlers);
  // Waits for running handlers, so a handler must not call close(). Events that arrive later are dropped.
  void close();

  void deliver(int from, Lane lane, Bytes message);
  void report_failure(int peer, std::string cause);

 private:
  struct Message {
    int from;
    Lane lane;
    Bytes bytes;
  };
  struct Failure {
    int peer;
    std::string cause;
  };
  using Event = std::variant<Message, Failure>;
  enum class State : std::uint8_t { kCollecting, kOpen, kClosed };

  void post(Event event);
  void handle(Event event, std::unique_lock<std::mutex>& lock);

  TransportHandlers handlers_;  // set once, before any handler runs

  std::mutex mutex_;  // guards all the members below
  std::condition_variable idle_;
  State state_ = State::kCollecting;
  std::deque<Event> early_;
  int running_handlers_ = 0;
};

}  // namespace merganser::transport
