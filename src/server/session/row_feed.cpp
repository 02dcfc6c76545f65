#include "server/session/row_feed.h"

#include "duckdb/storage/buffer_manager.hpp"
#include "merganser/error.h"

namespace merganser::server {

RowFeed::RowFeed(Activity& activity, QueryRecord record, bool skips_queue, Session& session, const Start& start)
    : session_(session), ticket_(activity, std::move(record)) {
  session_.set_last_profile(nullptr);
  recorded([&] {
    ticket_.start(session, skips_queue);
    result_ = start();
  });
  chunk_ = fetch();
  if (result_->statement == 0) {
    ticket_.end("finished", std::nullopt, session_.last_profile());
  }
  ticket_.give_up_turn();
}

void RowFeed::recorded(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& error) {
    is_streaming_ = false;
    const bool was_cancelled = dynamic_cast<const InterruptedError*>(&error) != nullptr;
    ticket_.end(was_cancelled ? "cancelled" : "failed", error.what(), session_.last_profile());
    throw;
  }
}

duckdb::child_list_t<duckdb::LogicalType> RowFeed::columns() const {
  duckdb::child_list_t<duckdb::LogicalType> columns;
  for (std::size_t i = 0; returns_rows() && i < result_->rows->names.size(); ++i) {
    columns.emplace_back(result_->rows->names[i], result_->rows->types[i]);
  }
  return columns;
}

std::optional<std::uint64_t> RowFeed::rows_written() const {
  if (kind() != ResultKind::kCount || !chunk_) {
    return std::nullopt;
  }
  return chunk_->GetValue(0, 0).GetValue<std::uint64_t>();
}

duckdb::unique_ptr<duckdb::DataChunk> RowFeed::fetch() {
  duckdb::unique_ptr<duckdb::DataChunk> chunk;
  if (is_streaming_) {
    recorded([&] { chunk = result_->fetch(); });
    is_streaming_ = chunk != nullptr;
    if (!chunk) {
      ticket_.end("finished", std::nullopt, session_.last_profile());
    }
  } else if (parked_) {
    chunk = duckdb::make_uniq<duckdb::DataChunk>();
    parked_->InitializeScanChunk(*chunk);
    return parked_->Scan(parked_scan_, *chunk) ? std::move(chunk) : nullptr;
  }
  return chunk;
}

std::uint64_t RowFeed::take(std::uint64_t most_rows, const Consumer& consume) {
  std::uint64_t taken = 0;
  while (chunk_ && taken < most_rows) {
    if (session_.is_interrupted()) {
      recorded([] { throw InterruptedError("Interrupted"); });
    }
    const duckdb::idx_t count = std::min<std::uint64_t>(chunk_->size() - next_row_, most_rows - taken);
    consume(*chunk_, next_row_, next_row_ + count);
    taken += count;
    next_row_ += count;
    if (next_row_ == chunk_->size()) {
      next_row_ = 0;
      chunk_.reset();
      chunk_ = fetch();
    }
  }
  return taken;
}

void RowFeed::park() {
  if (!is_streaming_ || result_->statement == 0) {
    return;
  }
  auto rest = std::make_unique<duckdb::ColumnDataCollection>(
      duckdb::BufferManager::GetBufferManager(session_.context()), result_->rows->types);
  while (const auto chunk = fetch()) {
    rest->Append(*chunk);
  }
  rest->InitializeScan(parked_scan_);
  parked_ = std::move(rest);
}

}  // namespace merganser::server
