// The members of GroupTable that serve it while it is dense.
//
// With keys from 10 to 12, the table has four rows: one for each of 10, 11 and 12, and the last for NULL. A row's first
// word, which otherwise holds its hash, says whether any input has had that key.
#include "exec/group/group_table.h"

namespace merganser {

bool GroupTable::become_dense() {
  const std::uint64_t row_count = shape_.dense_key_bounds->span() + 2;
  std::optional<Reservation> reservation = memory_.try_reserve(MemoryUse::kBuffer, row_count * shape_.stride);
  if (!reservation) {
    return false;
  }
  clear(/*frees_memory=*/true);
  reservation_ = *std::move(reservation);
  rows_ = Pages(row_count * shape_.stride);
  std::vector<std::uint8_t> fresh(shape_.stride);
  std::ranges::copy(shape_.fresh_states, fresh.begin() + sizeof(std::uint64_t));
  std::memcpy(rows_.data(), fresh.data(), fresh.size());
  // Doubling what is written so far makes long copies, up to a size that stays in the cache.
  constexpr std::uint64_t kMostRowsInCopy = 512;
  for (std::uint64_t done = 1; done < row_count;) {
    const std::uint64_t count = std::min({done, kMostRowsInCopy, row_count - done});
    std::memcpy(row(done), row(0), count * shape_.stride);
    done += count;
  }
  is_dense_ = true;
  return true;
}

bool GroupTable::add_dense_input(DataChunk& input) {
  const idx_t count = input.size();
  keys_.read(input);
  const std::uint64_t* keys = keys_.key(0).words();
  const std::uint8_t* nulls = keys_.key(0).nulls();
  const auto min = static_cast<std::uint64_t>(shape_.dense_key_bounds->min);
  const std::uint64_t span = shape_.dense_key_bounds->span();
  const std::size_t stride = shape_.stride;
  const std::size_t last_state_byte = sizeof(std::uint64_t) + shape_.fresh_states.size() - 1;
  std::uint8_t* rows = rows_.data();
  for (idx_t i = 0; i < count; ++i) {
    const bool is_null = nulls != nullptr && nulls[i] != 0;
    if (!is_null && keys[i] - min > span) {
      return false;
    }
    found_[i] = rows + ((is_null ? span + 1 : keys[i] - min) * stride);
    prefetch(found_[i]);
    prefetch(found_[i] + last_state_byte);
  }
  update_states(input);
  for (idx_t i = 0; i < count; ++i) {
    *found_[i] = 1;
  }
  return true;
}

void GroupTable::pack_dense_rows() {
  const GroupShape::Key key = shape_.keys[0];
  const std::uint64_t span = shape_.dense_key_bounds->span();
  for (std::uint64_t offset = 0; offset <= span + 1; ++offset) {
    if (*row(offset) == 0) {
      continue;
    }
    std::uint8_t* packed = row(size_++);
    if (packed != row(offset)) {
      std::memcpy(packed, row(offset), key.offset);
    }
    // On a little-endian machine, a narrower key is the first bytes of its word.
    const std::uint64_t value = shape_.dense_key_bounds->min + offset;
    std::memcpy(packed + key.offset, &value, key.width);
    packed[key.null_offset] = offset > span ? 1 : 0;
  }
  is_dense_ = false;
}

}  // namespace merganser
