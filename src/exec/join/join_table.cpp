#include "exec/join/join_table.h"

#include "exec/hold/nested_codec.h"
#include "exec/join/pairs.h"

namespace merganser {
namespace {

template <class T>
void gather_field(const std::uint8_t* field, std::size_t stride, const std::uint32_t* rows, idx_t count, bool is_far,
                  T* __restrict out) {
  idx_t i = 0;
  for (; is_far && i + kPrefetchDistance < count; ++i) {
    prefetch(field + (rows[i + kPrefetchDistance] * stride));
    out[i] = load<T>(field + (rows[i] * stride));
  }
  for (; i < count; ++i) {
    out[i] = load<T>(field + (rows[i] * stride));
  }
}

}  // namespace

void JoinTable::gather(std::uint32_t column, const std::uint32_t* rows, idx_t count, Vector& out,
                       const std::uint8_t* padded) const {
  const RowField& field = layout_.columns[column];
  if (out.GetType().IsNested()) {
    for (idx_t i = 0; i < count; ++i) {
      if (padded != nullptr && padded[i] != 0) {
        FlatVector::SetNull(out, i, true);
      } else {
        const auto value = load<string_t>(row(rows[i]) + field.offset);
        decode_nested({reinterpret_cast<const std::uint8_t*>(value.GetData()), value.GetSize()}, out, i);
      }
    }
    return;
  }
  // Prefetching pays only for scattered rows of a large dense table. A hashed lookup has just read the rows, and a run
  // of duplicates is read in order.
  const bool is_far = index_ == TableIndex::kDense && outgrows_cache() && rows[count - 1] - rows[0] != count - 1;
  with_width(field.width, [&]<class T>(T) {
    gather_field(rows_.data() + field.offset, layout_.stride, rows, count, is_far,
                 reinterpret_cast<T*>(FlatVector::GetData(out)));
  });
  Batch<std::uint8_t> nulls;
  if (field.null_offset) {
    gather_field(rows_.data() + *field.null_offset, layout_.stride, rows, count, false, nulls.data());
    for (idx_t i = 0; padded != nullptr && i < count; ++i) {
      nulls[i] |= padded[i];
    }
    padded = nulls.data();
  }
  if (padded != nullptr) {
    apply_nulls(padded, count, out);
  }
}

void JoinTable::set_matched(const std::uint32_t* rows, idx_t count) const {
  // Finding the newly matched rows first keeps an unpredictable branch out of the loop that has the cache misses.
  Batch<std::uint8_t> flags;
  for (idx_t i = 0; i < count; ++i) {
    if (i + kPrefetchDistance < count) {
      prefetch(matched_.data() + rows[i + kPrefetchDistance]);
    }
    flags[i] = static_cast<std::uint8_t>(is_matched(rows[i]));
  }
  Positions fresh;
  for (idx_t i = 0, fresh_count = select_flagged(flags.data(), count, 0, fresh.data()); i < fresh_count; ++i) {
    std::atomic_ref(matched_.data()[rows[fresh[i]]]).store(1, std::memory_order_relaxed);
  }
}

}  // namespace merganser
