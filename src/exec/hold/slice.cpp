#include "exec/hold/slice.h"

#include "exec/hold/nested_codec.h"
#include "exec/keys/string_words.h"

namespace merganser {
namespace {

void read_nested(const Slice& batch, std::size_t column, Vector& out) {
  const std::uint32_t* offsets = batch.block->offsets(column);
  const std::uint8_t* heap = batch.block->heap(column);
  for (std::uint32_t row = batch.rows.begin; row < batch.rows.end; ++row) {
    decode_nested({heap + (offsets[row] - offsets[0]), offsets[row + 1] - offsets[row]}, out, row - batch.rows.begin);
  }
}

}  // namespace

Slice Slice::take_batch() {
  Slice batch = *this;
  const std::uint32_t count = std::min<std::uint32_t>(rows.size(), kBatchRows);
  batch.rows.end = rows.begin + count;
  rows.begin += count;
  if (first_id != kNotCopied) {
    first_id += count;
  }
  return batch;
}

std::optional<Slice> SliceSource::next() {
  Slice slice;
  if (!wait_for_rows([&](const Waker& waker) { return poll(slice, waker); })) {
    return std::nullopt;
  }
  return slice;
}

std::vector<std::uint32_t> column_widths(const Types& types) {
  std::vector<std::uint32_t> widths;
  for (const LogicalType& type : types) {
    const PhysicalType stored = type.InternalType();
    widths.push_back(duckdb::TypeIsConstantSize(stored) ? duckdb::GetTypeIdSize(stored) : 0);
  }
  return widths;
}

void read_strings(const Slice& batch, std::size_t column, string_t* out) {
  const std::uint32_t* offsets = batch.block->offsets(column);
  const std::uint32_t base = offsets[0];
  const std::size_t heap_bytes = batch.block->layout().columns()[column].heap_bytes;
  const auto* heap = reinterpret_cast<const char*>(batch.block->heap(column));
  for (std::uint32_t row = batch.rows.begin; row < batch.rows.end; ++row) {
    const std::uint32_t start = offsets[row] - base;
    const std::uint32_t size = offsets[row + 1] - offsets[row];
    if (start + sizeof(string_t) > heap_bytes) {
      *out++ = string_t(heap + start, size);
    } else {
      store(reinterpret_cast<std::uint8_t*>(out++), string_words(heap + start, size));
    }
  }
}

void read_column(const Slice& batch, std::size_t column, Vector& out) {
  const std::size_t width = batch.block->layout().columns()[column].width;
  if (width != 0) {
    // NOLINTNEXTLINE(*-const-cast): operators do not write to their input
    FlatVector::SetData(out, const_cast<std::uint8_t*>(batch.block->values(column)) + (batch.rows.begin * width));
    out.SetAuxiliary(keeping_alive(batch.block));
  } else if (out.GetType().InternalType() == PhysicalType::VARCHAR) {
    read_strings(batch, column, FlatVector::GetData<string_t>(out));
    duckdb::StringVector::AddBuffer(out, keeping_alive(batch.block));
  } else {
    return read_nested(batch, column, out);
  }
  if (const std::uint8_t* nulls = batch.block->nulls(column)) {
    apply_nulls(nulls + batch.rows.begin, batch.rows.size(), out);
  }
}

void read_batch(const Slice& batch, std::size_t columns, DataChunk& out) {
  for (std::size_t c = 0; c < columns; ++c) {
    read_column(batch, c, out.data[c]);
  }
  out.SetCardinality(batch.rows.size());
}

void read_row_ids(const Slice& batch, Vector& out) {
  auto* ids = FlatVector::GetData<RowId>(out);
  for (std::uint32_t i = 0; i < batch.rows.size(); ++i) {
    ids[i] = batch.first_id == kNotCopied ? kNotCopied : batch.first_id + i;
  }
}

const Slice* BatchCursor::next() {
  if (rest_.rows.size() == 0) {
    std::optional<Slice> slice = source_.next();
    if (!slice) {
      return nullptr;
    }
    rest_ = std::move(*slice);
  }
  batch_ = rest_.take_batch();
  return &batch_;
}

}  // namespace merganser
