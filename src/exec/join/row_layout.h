// Where a table's row keeps what. Rows are packed, so that one cache line usually serves a whole match:
//
//   index word | keys to compare | columns | RowId | a byte for each field that may be NULL
//
// Strings and nested values stay in their blocks; the row points at them.
#pragma once

#include <optional>
#include <vector>

#include "exec/join/join_shape.h"

namespace merganser {

enum class TableIndex : std::uint8_t {
  kNone,    // no key: a list of rows
  kHashed,  // the word is the keys' hash, in 8 bytes
  kDense    // the word is the key less the least key, in 4 bytes
};

struct RowField {
  std::uint32_t offset = 0;
  std::uint32_t width = 0;  // 0 if the value is not stored
  std::optional<std::uint32_t> null_offset{};
};

struct RowLayout {
  // `nullable` says which build columns may hold a NULL.
  RowLayout(const JoinShape& shape, TableIndex index, const std::vector<bool>& nullable);

  std::vector<RowField> keys;     // normalised
  std::vector<RowField> columns;  // by build column
  std::optional<std::uint32_t> id_offset;
  std::uint32_t stride = 0;
  bool compares_keys = false;  // equal words do not prove equal keys
  bool points_into_blocks = false;
};

}  // namespace merganser
