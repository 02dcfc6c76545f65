#include "exec/exchange/fetch_window.h"

namespace merganser {

FetchWindow::FetchWindow(Transport& transport, std::uint64_t reader, std::vector<std::pair<int, Fetch>> lanes,
                         std::size_t window)
    : transport_(transport), window_(window), lanes_(std::move(lanes)) {
  for (std::uint32_t lane = 0; lane < lanes_.size(); ++lane) {
    lanes_[lane].second.reader = reader;
    lanes_[lane].second.lane = lane;
    idle_lanes_.push_back(lane);
  }
}

void FetchWindow::refill() {
  while (true) {
    std::unique_lock lock(mutex_);
    if (idle_lanes_.empty() || in_flight_ + arrived_.size() >= window_) return;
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
    if (!delivery.blocks.empty() || !delivery.reply.error.empty()) arrived_.push_back(std::move(delivery));
  }
  changed_.notify_all();
  refill();
}

void FetchWindow::wake() {
  const std::scoped_lock lock(mutex_);
  changed_.notify_all();
}

std::optional<FetchWindow::Delivery> FetchWindow::try_take() {
  std::unique_lock lock(mutex_);
  if (arrived_.empty()) return std::nullopt;
  Delivery delivery = std::move(arrived_.front());
  arrived_.pop_front();
  lock.unlock();
  refill();
  return delivery;
}

std::optional<FetchWindow::Delivery> FetchWindow::take(const Cancellation& cancellation) {
  while (true) {
    if (std::optional<Delivery> delivery = try_take()) return delivery;
    std::unique_lock lock(mutex_);
    const auto ended = [this] { return arrived_.empty() && in_flight_ == 0 && idle_lanes_.empty(); };
    changed_.wait(lock, [&] { return !arrived_.empty() || ended() || cancellation.is_set(); });
    cancellation.check();
    if (ended()) return std::nullopt;
  }
}

}  // namespace merganser
