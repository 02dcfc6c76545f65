#include "exec/exchange/exchange.h"

#include "duckdb/common/error_data.hpp"
#include "exec/exchange/compression.h"
#include "exec/exchange/fetch_window.h"
#include "exec/exchange/hold_reader.h"

namespace merganser {
namespace {

constexpr std::size_t kFullReplyBytes = kBlockBytes / 2;

void check_takes(const Fetch& fetch) {
  const auto is_sound = [](const Take& take) {
    return take.buckets.begin <= take.buckets.end && take.buckets.end <= kBucketsInBlock && take.parts > 0;
  };
  if (fetch.stride == 0 || !std::ranges::all_of(fetch.takes, is_sound)) {
    throw DecodeError("A fetch is malformed");
  }
}

void cut_blocks(const Hold& hold, const Fetch& fetch, FetchReply& reply, Bytes& blocks) {
  check_takes(fetch);
  // Growing would copy.
  blocks.reserve(std::min<std::size_t>(hold.sizes().wire_bytes, kFullReplyBytes + kBlockBytes) + 4096);
  std::uint64_t block = fetch.cursor;
  for (; block < hold.block_count() && blocks.size() < kFullReplyBytes; block += fetch.stride) {
    for (const Take& take : fetch.takes) {
      const RowRange rows = hold.rows_of(block, take);
      if (rows.size() == 0) {
        continue;
      }
      hold.cut(block, rows, blocks);
      reply.first_ids.push_back(hold.first_id(block, rows, take));
    }
  }
  if (block < hold.block_count()) {
    reply.next_cursor = block;
  }
}

}  // namespace

Exchange::Exchange(Transport& transport, QueryId query, const Cancellation& cancellation)
    : transport_(transport), query_(query), cancellation_(cancellation), weights_(transport.segment_count()) {}

void Exchange::set_weights(adapt::Weights weights) {
  const std::scoped_lock lock(mutex_);
  weights_ = std::move(weights);
}

adapt::Weights Exchange::weights() const {
  const std::scoped_lock lock(mutex_);
  return weights_;
}

void Exchange::put(HoldId id, std::shared_ptr<Hold> hold) {
  const std::scoped_lock lock(mutex_);
  holds_[id] = std::move(hold);
}

std::shared_ptr<Hold> Exchange::hold(HoldId id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = holds_.find(id);
  if (found == holds_.end()) {
    throw duckdb::ExecutorException("The rows of an earlier stage are no longer held");
  }
  return found->second;
}

void Exchange::drop(HoldId id) {
  std::unique_lock lock(mutex_);
  const auto dropped = holds_.extract(id);
  lock.unlock();
}

void Exchange::drop_all() {
  std::unique_lock lock(mutex_);
  const auto dropped = std::exchange(holds_, {});
  lock.unlock();
}

std::unique_ptr<SliceSource> Exchange::open(const HoldRead& read, std::atomic<std::uint64_t>* moved) {
  if (read.ordered) {
    return std::make_unique<OrderedHoldReader>(*this, read, moved);
  }
  // Each reader starts with its neighbour, so that no owner is asked by all at once.
  std::vector<int> owners;
  owners.reserve(segment_count());
  for (int i = 0; i < segment_count(); ++i) {
    owners.push_back((segment() + i) % segment_count());
  }
  return std::make_unique<HoldReader>(*this, read, owners, moved);
}

std::unique_ptr<SliceSource> Exchange::open_owner(const HoldRead& read, int owner, std::atomic<std::uint64_t>* moved) {
  return std::make_unique<HoldReader>(*this, read, std::vector{owner}, moved);
}

std::shared_ptr<FetchWindow> Exchange::add_reader(std::vector<std::pair<int, Fetch>> lanes, std::size_t window) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(readers_, [](const auto& reader) { return reader.second.expired(); });
  auto reader = std::make_shared<FetchWindow>(transport_, query_, ++last_reader_, std::move(lanes), window);
  readers_[last_reader_] = reader;
  return reader;
}

void Exchange::serve(int reader, const Fetch& fetch) const {
  FetchReply reply{.query = query_, .reader = fetch.reader, .lane = fetch.lane};
  Bytes blocks;
  try {
    cut_blocks(*hold(fetch.hold), fetch, reply, blocks);
    if (compresses_) {
      reply.unpacked_bytes = compress(blocks);
    }
  } catch (const std::exception& error) {
    reply.error =
        "Segment " + std::to_string(segment()) + " cannot serve its rows: " + duckdb::ErrorData(error).RawMessage();
    blocks.clear();
  }
  append_reply(reply, blocks);
  transport_.send(reader, Lane::kBulk, std::move(blocks));
}

void Exchange::on_reply(FetchReply reply, Bytes blocks) {
  bytes_received_ += blocks.size();
  std::unique_lock lock(mutex_);
  const auto found = readers_.find(reply.reader);
  const std::shared_ptr<FetchWindow> reader = found != readers_.end() ? found->second.lock() : nullptr;
  lock.unlock();
  // A reader that has seen enough, as under a LIMIT, is gone.
  if (reader) {
    reader->deliver({.reply = std::move(reply), .blocks = std::move(blocks)});
  }
}

void Exchange::wake_readers() {
  std::unique_lock lock(mutex_);
  const auto readers = readers_;
  lock.unlock();
  for (const auto& [id, weak] : readers) {
    if (const auto reader = weak.lock()) {
      reader->wake();
    }
  }
}

}  // namespace merganser
