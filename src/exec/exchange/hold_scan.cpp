#include "exec/exchange/hold_scan.h"

namespace merganser {

HoldScan::HoldScan(Exchange& exchange, const HoldScanSpec& spec, std::atomic<std::uint64_t>* moved)
    : ordered_(spec.read.ordered), appends_row_ids_(spec.appends_row_ids) {
  if (spec.merge_by.empty()) {
    source_ = spec.own_rows_only ? exchange.open_owner(spec.read, exchange.segment()) : exchange.open(spec.read, moved);
    return;
  }
  std::vector<std::unique_ptr<SliceSource>> runs;
  runs.reserve(exchange.segment_count());
  for (int owner = 0; owner < exchange.segment_count(); ++owner) {
    runs.push_back(exchange.open_owner(spec.read, owner, moved));
  }
  merge_.emplace(exchange.hold(spec.read.hold)->types(), spec.merge_by, std::move(runs));
}

bool HoldScan::has_rows() {
  if (!peeked_) {
    peeked_ = source_->next();
  }
  return peeked_.has_value();
}

Polled HoldScan::advance(Cursor& cursor, const Waker& waker) {
  if (cursor.rest_.rows.size() == 0) {
    std::unique_lock lock(mutex_);
    const std::uint64_t sequence = next_sequence_++;
    std::optional<Slice> slice = std::exchange(peeked_, std::nullopt);
    if (!ordered_) {
      lock.unlock();
    }
    const Polled polled = slice ? Polled::kRows : source_->poll(slice.emplace(), waker);
    if (polled != Polled::kRows) {
      return polled;
    }
    cursor.sequence_ = sequence;
    cursor.rest_ = std::move(*slice);
  }
  cursor.batch_ = cursor.rest_.take_batch();
  return Polled::kRows;
}

Polled HoldScan::poll(Cursor& cursor, DataChunk& out, const Waker& waker) {
  if (merge_) {
    return merge_->poll(out, waker);
  }
  if (const Polled polled = advance(cursor, waker); polled != Polled::kRows) {
    return polled;
  }
  read_batch(cursor.batch_, out.ColumnCount() - (appends_row_ids_ ? 1 : 0), out);
  if (appends_row_ids_) {
    read_row_ids(cursor.batch_, out.data.back());
  }
  return Polled::kRows;
}

bool HoldScan::next(Cursor& cursor, DataChunk& out) {
  return wait_for_rows([&](const Waker& waker) { return poll(cursor, out, waker); });
}

}  // namespace merganser
