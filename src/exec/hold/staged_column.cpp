#include "exec/hold/staged_column.h"

#include <limits>

#include "exec/hold/nested_codec.h"

namespace merganser {
namespace {

void check_heap(std::size_t bytes) {
  if (bytes <= std::numeric_limits<std::int32_t>::max()) {
    return;
  }
  throw duckdb::OutOfRangeException("A value is too large to move between stages: the limit is 2 GiB");
}

// Copies a string of at least 8 bytes. Most strings are too short to repay a call of memcpy.
void copy_long(std::uint8_t* to, const std::uint8_t* from, std::size_t size) {
  const auto copy_both_ends = [&]<class T>(T) {
    store(to, load<T>(from));
    store(to + size - sizeof(T), load<T>(from + size - sizeof(T)));
  };
  if (size <= sizeof(Bits128)) {
    return copy_both_ends(std::uint64_t{});
  }
  if (size <= 2 * sizeof(Bits128)) {
    return copy_both_ends(Bits128{});
  }
  std::memcpy(to, from, size);
}

}  // namespace

void StagedColumn::append(Vector& column, idx_t count) {
  UnifiedVectorFormat format;
  column.ToUnifiedFormat(count, format);
  append_nulls(format, count);
  const std::size_t start = values_.size();
  values_.resize(start + (count * (width_ != 0 ? width_ : sizeof(std::uint32_t))));
  std::uint8_t* out = values_.data() + start;
  if (width_ != 0) {
    with_width(width_, [&]<class T>(T) {
      T* __restrict values = reinterpret_cast<T*>(out);
      for_each_value<T>(format, nullptr, count, [values](idx_t i, T value) { values[i] = value; });
    });
  } else if (column.GetType().InternalType() == PhysicalType::VARCHAR) {
    append_strings(format, count, reinterpret_cast<std::uint32_t*>(out));
  } else {
    append_nested(column, count, reinterpret_cast<std::uint32_t*>(out));
  }
  rows_ += count;
}

void StagedColumn::append_nulls(const UnifiedVectorFormat& format, idx_t count) {
  Batch<std::uint8_t> nulls;
  if (find_nulls(format, nullptr, count, nulls.data())) {
    nulls_.resize(rows_ + count, 0);
    std::memcpy(nulls_.data() + rows_, nulls.data(), count);
  } else if (!nulls_.empty()) {
    nulls_.resize(rows_ + count, 0);
  }
}

void StagedColumn::append_strings(const UnifiedVectorFormat& format, idx_t count, std::uint32_t* ends) {
  const std::uint8_t* nulls = nulls_.empty() ? nullptr : nulls_.data() + rows_;
  std::size_t end = heap_.size();
  for_each_value<string_t>(format, nullptr, count, [&](idx_t i, const string_t& text) {
    end += nulls != nullptr && nulls[i] != 0 ? 0 : text.GetSize();
    ends[i] = end;
  });
  check_heap(end);
  heap_.resize(end + string_t::INLINE_LENGTH);
  std::uint8_t* heap = heap_.data();
  const std::uint32_t* starts = ends - 1;
  for_each_value<string_t>(format, nullptr, count, [&](idx_t i, const string_t& text) {
    const std::uint32_t size = ends[i] - starts[i];
    // A copy of fixed size is faster, and the next string overwrites the excess.
    if (size <= string_t::INLINE_LENGTH) {
      std::memcpy(heap + starts[i], text.GetPrefix(), string_t::INLINE_LENGTH);
    } else {
      copy_long(heap + starts[i], reinterpret_cast<const std::uint8_t*>(text.GetPointer()), size);
    }
  });
  heap_.resize(end);
}

void StagedColumn::append_nested(Vector& column, idx_t count, std::uint32_t* ends) {
  duckdb::RecursiveUnifiedVectorFormat format;
  Vector::RecursiveToUnifiedFormat(column, count, format);
  for (idx_t i = 0; i < count; ++i) {
    encode_nested(format, i, heap_);
    check_heap(heap_.size());
    ends[i] = heap_.size();
  }
}

ColumnShape StagedColumn::shape() const {
  return {.width = static_cast<std::uint32_t>(width_),
          .has_nulls = nulls_.empty() ? 0U : 1U,
          .heap_bytes = static_cast<std::uint32_t>(heap_.size())};
}

void StagedColumn::write(const std::uint32_t* order, const BlockLayout::Sections& at, std::uint8_t* block) const {
  if (order == nullptr) {
    std::copy(nulls_.begin(), nulls_.end(), block + at.nulls);
    std::copy(values_.begin(), values_.end(), block + at.values);
    std::copy(heap_.begin(), heap_.end(), block + at.heap);
    return;
  }
  if (!nulls_.empty()) {
    gather(nulls_.data(), order, rows_, block + at.nulls);
  }
  if (width_ == 0) {
    return write_strings(order, reinterpret_cast<std::uint32_t*>(block + at.values), block + at.heap);
  }
  with_width(width_, [&]<class T>(T) {
    gather(reinterpret_cast<const T*>(values_.data()), order, rows_, reinterpret_cast<T*>(block + at.values));
  });
}

void StagedColumn::write_strings(const std::uint32_t* order, std::uint32_t* offsets, std::uint8_t* heap) const {
  const auto* staged = reinterpret_cast<const std::uint32_t*>(values_.data());
  const std::uint8_t* staged_heap = heap_.data();
  std::uint32_t end = 0;
  offsets[0] = 0;
  for (std::size_t i = 0; i < rows_; ++i) {
    const std::uint32_t start = staged[order[i]];
    const std::uint32_t size = staged[order[i] + 1] - start;
    if (size >= sizeof(std::uint64_t)) {
      copy_long(heap + end, staged_heap + start, size);
    } else if (size != 0) {
      std::memcpy(heap + end, staged_heap + start, size);
    }
    end += size;
    offsets[i + 1] = end;
  }
}

void StagedColumn::clear() {
  rows_ = 0;
  nulls_.clear();
  heap_.clear();
  values_.assign(width_ != 0 ? 0 : sizeof(std::uint32_t), 0);
}

}  // namespace merganser
