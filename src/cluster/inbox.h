// The messages that have come for one query at the coordinator, until its thread takes them.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "protocol/messages.h"

namespace merganser {

// Any thread may call any member.
class QueryInbox {
 public:
  using Clock = std::chrono::steady_clock;
  struct Envelope {
    int from;
    Message message;
  };

  void deliver(Envelope envelope);
  // From now on, every attempt to receive throws this cause.
  void fail(const std::string& cause);
  void throw_if_failed();
  // Returns nothing once the deadline has passed.
  std::optional<Envelope> receive(std::optional<Clock::time_point> deadline = std::nullopt);

 private:
  std::mutex mutex_;  // guards the members below
  std::condition_variable arrived_;
  std::deque<Envelope> messages_;
  std::string failure_;
};

}  // namespace merganser
