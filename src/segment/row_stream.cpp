#include "segment/row_stream.h"

namespace merganser {

std::vector<StreamPlan> streams_of(const Exchange& exchange, const WriteFiles& command) {
  const WriteRequest& request = command.request;
  const bool is_gathered = command.rows < request.gathers_below;
  if (is_gathered && exchange.segment() != 0) {
    return {};
  }
  if (request.key_columns.empty()) {
    const Route route{.motion = is_gathered ? Motion::kGather : Motion::kLocal};
    return {{.number = static_cast<std::uint32_t>(exchange.segment()),
             .reads = {{.hold = command.hold, .routes = {route}, .ordered = true}}}};
  }
  if (request.is_partitioned) {
    return {{.number = static_cast<std::uint32_t>(exchange.segment()),
             .reads = {{.hold = command.hold, .routes = {{.motion = Motion::kRedistribute}}, .ordered = true}},
             .has_small_pieces = true}};
  }
  const std::uint32_t fine = adapt::kBuckets / request.bucket_count;
  const BucketRange own =
      is_gathered ? kHashBuckets : adapt::buckets_of(exchange.segment(), exchange.weights(), request.bucket_count);
  std::vector<StreamPlan> streams;
  for (std::uint32_t bucket = own.begin; bucket < own.end; bucket += fine) {
    if (!is_gathered || streams.empty()) {
      streams.push_back({.number = bucket / fine, .has_small_pieces = true});
    }
    // Reading one owner after another keeps rows that were near each other, such as those of one day, together.
    const Route route{.motion = is_gathered ? Motion::kLocal : Motion::kRedistribute,
                      .buckets = {.begin = bucket, .end = bucket + fine}};
    streams.back().reads.push_back(
        {.hold = command.hold, .routes = {route}, .bucket_count = request.bucket_count, .ordered = !is_gathered});
  }
  return streams;
}

RowStream::RowStream(Exchange& exchange, const StreamPlan& plan)
    : exchange_(exchange), plan_(plan), rows_by_read_(plan.reads.size()) {
  open_next_read();
}

bool RowStream::open_next_read() {
  if (opened_reads_ == plan_.reads.size()) {
    return false;
  }
  scan_ = std::make_unique<HoldScan>(exchange_, HoldScanSpec{.read = plan_.reads[opened_reads_++]});
  return true;
}

bool RowStream::start_file(std::uint64_t rows) {
  rows_in_file_ = 0;
  file_limit_ = rows;
  while (!scan_->has_rows()) {
    if (!open_next_read()) {
      return false;
    }
  }
  return true;
}

bool RowStream::read_piece(HoldScan::Cursor& cursor, DataChunk& out) {
  if (cursor.is_drained() && rows_in_file_ >= file_limit_) {
    return false;
  }
  while (!scan_->next(cursor, out)) {
    if (!open_next_read()) {
      return false;
    }
  }
  rows_in_file_ += out.size();
  if (!is_parallel()) {
    rows_by_read_[opened_reads_ - 1] += out.size();
  }
  return true;
}

// A bucket has only a few rows in each block, and DuckDB's writer has a high cost for each chunk.
void RowStream::read(Cursor& cursor, DataChunk& out) {
  if (!plan_.has_small_pieces) {
    read_piece(cursor.place, out);
    return;
  }
  if (cursor.piece.ColumnCount() == 0) {
    cursor.piece.Initialize(duckdb::Allocator::DefaultAllocator(), out.GetTypes());
  }
  while (cursor.piece.size() > 0 || read_piece(cursor.place, cursor.piece)) {
    if (out.size() + cursor.piece.size() > kBatchRows) {
      return;
    }
    out.Append(cursor.piece);
    cursor.piece.Reset();
  }
}

std::vector<std::uint32_t> RowStream::packed_rows() const {
  return is_parallel() || rows_in_file_ == 0 ? std::vector<std::uint32_t>() : rows_by_read_;
}

}  // namespace merganser
