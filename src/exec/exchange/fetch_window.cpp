#include "exec/exchange/fetch_window.h"

namespace merganser {

FetchWindow::FetchWindow(Transport& transport, QueryId query, std::uint64_t reader,
                         std::vector<std::pair<int, Fetch>> lanes, std::size_t window)
    : transport_(transport), window_(window), lanes_(std::move(lanes)) {
  for (std::uint32_t lane = 0; lane < lanes_.size(); ++lane) {
    lanes_[lane].second.query = query;
    lanes_[lane].second.reader = reader;
    lanes_[lane].second.lane = lane;
    idle_lanes_.push_back(lane);
  }
}

void FetchWindow::refill() {
  while (true) {
    std::unique_lock lock(mutex_);
    if (idle_lanes_.empty() || in_flight_ + arrived_.size() >= window_) {
      return;
    }
    const auto [owner, fetch] = lanes_[idle_lanes_.front()];
    idle_lanes_.pop_front();
    ++in_flight_;
    lock.unlock();
    transport_.send(owner, Lane::kControl, encode_message(fetch));
  }
}

void FetchWindow::deliver(Delivery delivery) {
  {
    const std::scoped_lock lock(mutex_);
    --in_flight_;
    if (const FetchReply& reply = delivery.reply; reply.next_cursor) {
      lanes_.at(reply.lane).second.cursor = *reply.next_cursor;
      idle_lanes_.push_back(reply.lane);
    }
    if (!delivery.blocks.empty() || !delivery.reply.error.empty()) {
      arrived_.push_back(std::move(delivery));
    }
  }
  refill();
  wake();
}

void FetchWindow::wake() {
  std::unique_lock lock(mutex_);
  const std::vector<Waker> wakers = std::exchange(wakers_, {});
  lock.unlock();
  for (const Waker& waker : wakers) {
    waker();
  }
}

std::optional<FetchWindow::Delivery> FetchWindow::try_take() {
  std::unique_lock lock(mutex_);
  if (arrived_.empty()) {
    return std::nullopt;
  }
  Delivery delivery = std::move(arrived_.front());
  arrived_.pop_front();
  lock.unlock();
  refill();
  return delivery;
}

Polled FetchWindow::poll(Delivery& delivery, const Waker& waker, const Cancellation& cancellation) {
  while (true) {
    if (std::optional<Delivery> taken = try_take()) {
      delivery = *std::move(taken);
      return Polled::kRows;
    }
    const std::scoped_lock lock(mutex_);
    // A cancel sets its flag before it takes this lock to collect the wakers, so it misses none.
    cancellation.check();
    if (!arrived_.empty()) {
      continue;
    }
    if (in_flight_ == 0 && idle_lanes_.empty()) {
      return Polled::kEnd;
    }
    wakers_.push_back(waker);
    return Polled::kBlocked;
  }
}

}  // namespace merganser
