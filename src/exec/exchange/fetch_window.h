// One reader's flow control. A lane is one owner's blocks, or every other one, and has one fetch in flight at most.
// Fetches in flight and replies not yet taken never number more than the window.
#pragma once

#include <deque>
#include <mutex>

#include "duck/cancellation.h"
#include "exec/hold/slice.h"
#include "protocol/messages.h"
#include "transport/transport.h"

namespace merganser {

// Any thread may call any member.
class FetchWindow {
 public:
  struct Delivery {
    FetchReply reply;
    Bytes blocks;
  };

  FetchWindow(Transport& transport, QueryId query, std::uint64_t reader, std::vector<std::pair<int, Fetch>> lanes,
              std::size_t window);

  // Sends what fetches there is room for.
  void refill();
  void deliver(Delivery delivery);
  void wake();

  [[nodiscard]] std::optional<Delivery> try_take();
  // Keeps the waker only if it returns kBlocked. Throws if the query is cancelled.
  [[nodiscard]] Polled poll(Delivery& delivery, const Waker& waker, const Cancellation& cancellation);

 private:
  Transport& transport_;
  std::size_t window_;

  std::mutex mutex_;  // guards the rest
  std::vector<Waker> wakers_;
  std::vector<std::pair<int, Fetch>> lanes_;  // the owner, and what to ask it next
  std::deque<std::uint32_t> idle_lanes_;
  std::size_t in_flight_ = 0;
  std::deque<Delivery> arrived_;
};

}  // namespace merganser
