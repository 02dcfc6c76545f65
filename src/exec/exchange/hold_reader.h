// The rows that a motion gives one segment. The segment's own rows pass by reference, and the rest
// are fetched ahead of need.
#pragma once

#include <deque>

#include "exec/exchange/exchange.h"
#include "exec/exchange/fetch_window.h"

namespace merganser {

// Yields the rows in no order, unless they have only one owner.
class HoldReader : public SliceSource {
 public:
  HoldReader(Exchange& exchange, const HoldRead& read, const std::vector<int>& owners,
             std::atomic<std::uint64_t>* moved);
  Polled poll(Slice& slice, const Waker& waker) override;

 private:
  bool take_opened(Slice& slice);
  void open_blocks(FetchWindow::Delivery delivery);

  const Cancellation& cancellation_;
  std::atomic<std::uint64_t>* moved_;
  std::shared_ptr<const Hold> own_hold_;
  std::optional<LocalSlices> own_rows_;
  Reservation window_memory_;
  std::shared_ptr<FetchWindow> window_;

  std::mutex mutex_;  // guards opened_
  std::deque<Slice> opened_;
};

// Yields all of one owner's rows before the next owner's. Only one thread at a time may poll it.
class OrderedHoldReader : public SliceSource {
 public:
  OrderedHoldReader(Exchange& exchange, HoldRead read, std::atomic<std::uint64_t>* moved)
      : exchange_(exchange), read_(std::move(read)), moved_(moved) {}
  Polled poll(Slice& slice, const Waker& waker) override;

 private:
  static constexpr std::size_t kOwnersAhead = 4;

  Exchange& exchange_;
  HoldRead read_;
  std::atomic<std::uint64_t>* moved_;
  int next_owner_ = 0;
  std::deque<std::unique_ptr<SliceSource>> open_;
};

}  // namespace merganser
