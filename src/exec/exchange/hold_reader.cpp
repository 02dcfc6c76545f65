#include "exec/exchange/hold_reader.h"

#include "exec/exchange/compression.h"
#include "exec/exchange/takes.h"

namespace merganser {
namespace {

constexpr std::size_t kLargestWindow = 8;

}  // namespace

HoldReader::HoldReader(Exchange& exchange, const HoldRead& read, const std::vector<int>& owners,
                       std::atomic<std::uint64_t>* moved)
    : cancellation_(exchange.cancellation_), moved_(moved), own_hold_(exchange.hold(read.hold)) {
  // Two lanes to an owner keep a link busy while a reply is being cut, but lose the order.
  const std::uint64_t own_bytes = own_hold_->sizes().wire_bytes;
  const std::uint32_t stride = owners.size() > 1 && owners.size() <= kLargestWindow && own_bytes > kBlockBytes ? 2 : 1;
  const adapt::Weights weights = exchange.weights();
  std::vector<std::pair<int, Fetch>> lanes;
  for (std::uint32_t cursor = 0; cursor < stride; ++cursor) {
    for (const int owner : owners) {
      std::vector<Take> takes = takes_of(read, exchange.segment(), owner, weights);
      if (takes.empty()) {
        continue;
      }
      if (owner != exchange.segment()) {
        lanes.emplace_back(owner,
                           Fetch{.hold = read.hold, .takes = std::move(takes), .cursor = cursor, .stride = stride});
      } else if (cursor == 0) {
        own_rows_.emplace(own_hold_, std::move(takes));
      }
    }
  }
  if (lanes.empty()) {
    return;
  }
  MemoryBudget& memory = own_hold_->memory();
  const std::size_t affordable = memory.available(MemoryUse::kBuffer) / (2 * kBlockBytes);
  const std::size_t window = std::clamp<std::size_t>(std::min(affordable, 2 * lanes.size()), 1, kLargestWindow);
  // Other owners' holds are likely the size of this segment's.
  window_memory_ = memory.reserve(MemoryUse::kBuffer, std::min(window * kBlockBytes, own_bytes * lanes.size()));
  window_ = exchange.add_reader(std::move(lanes), window);
  window_->refill();
}

Polled HoldReader::poll(Slice& slice, const Waker& waker) {
  cancellation_.check();
  const auto take_own = [&] { return own_rows_ && own_rows_->poll(slice, waker) == Polled::kRows; };
  if (!window_) {
    return take_own() ? Polled::kRows : Polled::kEnd;
  }
  while (!take_opened(slice)) {
    std::optional<FetchWindow::Delivery> delivery = window_->try_take();
    if (!delivery) {
      // The segment's own rows fill the time while replies are on their way.
      if (take_own()) {
        break;
      }
      const Polled polled = window_->poll(delivery.emplace(), waker, cancellation_);
      if (polled != Polled::kRows) {
        return polled;
      }
    }
    open_blocks(std::move(*delivery));
  }
  return Polled::kRows;
}

bool HoldReader::take_opened(Slice& slice) {
  const std::scoped_lock lock(mutex_);
  if (opened_.empty()) {
    return false;
  }
  slice = std::move(opened_.front());
  opened_.pop_front();
  return true;
}

void HoldReader::open_blocks(FetchWindow::Delivery delivery) {
  if (!delivery.reply.error.empty()) {
    throw duckdb::IOException("%s", delivery.reply.error);
  }
  if (moved_ != nullptr) {
    *moved_ += delivery.blocks.size();
  }
  if (delivery.reply.unpacked_bytes != 0) {
    delivery.blocks = decompress(delivery.blocks, delivery.reply.unpacked_bytes);
  }
  const auto bytes = std::make_shared<const Bytes>(std::move(delivery.blocks));
  ByteSpan rest = *bytes;
  for (const RowId first_id : delivery.reply.first_ids) {
    std::shared_ptr<const Block> block = Block::open(rest, own_hold_->widths(), bytes);
    rest = rest.subspan(block->layout().bytes());
    const RowRange rows{.begin = 0, .end = block->layout().rows()};
    const std::scoped_lock lock(mutex_);
    if (rows.size() != 0) {
      opened_.push_back({.block = std::move(block), .rows = rows, .first_id = first_id});
    }
  }
}

Polled OrderedHoldReader::poll(Slice& slice, const Waker& waker) {
  while (true) {
    while (open_.size() < kOwnersAhead && next_owner_ < exchange_.segment_count()) {
      open_.push_back(exchange_.open_owner(read_, next_owner_++, moved_));
    }
    if (open_.empty()) {
      return Polled::kEnd;
    }
    if (const Polled polled = open_.front()->poll(slice, waker); polled != Polled::kEnd) {
      return polled;
    }
    open_.pop_front();
  }
}

}  // namespace merganser
