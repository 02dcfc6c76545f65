// The layout of a row in a join's table. Rows are packed, so that one cache line usually serves a whole match:
//
//   index word | keys to compare | columns | RowId | a byte for each field that may be NULL
//
// For example, a hashed table with one BIGINT key and one stored INTEGER column that may be NULL has rows of 16 bytes:
// 8 for the hash, 4 for the column, 1 for its NULL flag, and 3 of padding. That key needs no field of its own, as the
// hash identifies it.
//
// Strings and nested values stay in their blocks, and the row points at them.
#pragma once

#include <optional>
#include <vector>

#include "exec/join/join_shape.h"

namespace merganser {

enum class TableIndex : std::uint8_t {
  kNone,    // the join has no key, so the table is a plain list of rows
  kHashed,  // the index word is the keys' hash, in 8 bytes
  kDense    // the index word is the key minus the least key, in 4 bytes
};

// A slot with a few rows of this many bytes lies within two cache lines.
inline constexpr std::uint32_t kWidestNarrowRow = 20;

struct RowField {
  std::uint32_t offset = 0;
  std::uint32_t width = 0;  // 0 if the value is not stored
  std::optional<std::uint32_t> null_offset{};
};

struct RowLayout {
  // `nullable` says which build columns may hold a NULL.
  RowLayout(const JoinShape& shape, TableIndex index, const std::vector<bool>& nullable);

  std::vector<RowField> keys;     // the keys, in their normalised form
  std::vector<RowField> columns;  // indexed by build column
  std::optional<std::uint32_t> id_offset;
  std::uint32_t stride = 0;
  bool compares_keys = false;  // set if equal index words do not prove that the keys are equal
  bool points_into_blocks = false;
};

}  // namespace merganser
