#include "exec/join/row_layout.h"

#include "exec/hold/slice.h"

namespace merganser {

RowLayout::RowLayout(const JoinShape& shape, TableIndex index, const std::vector<bool>& nullable)
    : keys(shape.build_keys.size()), columns(shape.build_types.size()) {
  const auto take = [this](std::uint32_t bytes) { return std::exchange(stride, stride + bytes); };
  const auto field = [&](std::uint32_t width) { return RowField{.offset = take(width), .width = width}; };
  if (index != TableIndex::kNone) {
    take(index == TableIndex::kHashed ? sizeof(std::uint64_t) : sizeof(std::uint32_t));
  }

  const std::size_t compared_keys = index == TableIndex::kHashed ? keys.size() : 0;
  for (std::size_t k = 0; k < compared_keys; ++k) {
    const KeyForm form = key_form(shape.build_types[shape.build_keys[k].column]);
    // A last key of one word need not be stored. If the earlier keys are equal, then equal hashes prove that the last
    // key is equal too, because the hash is a bijection of that word.
    if (form == KeyForm::kWord && k + 1 == keys.size()) {
      continue;
    }
    keys[k] = field(form == KeyForm::kWord ? sizeof(std::uint64_t) : sizeof(Bits128));
    compares_keys = true;
    points_into_blocks |= form == KeyForm::kBytes;
  }
  const std::vector<std::uint32_t> widths = column_widths(shape.build_types);
  for (const std::uint32_t column : shape.stored_columns) {
    columns[column] = field(widths[column] != 0 ? widths[column] : sizeof(string_t));
    points_into_blocks |= widths[column] == 0;
  }
  if (shape.spec.folds_matches) {
    id_offset = take(sizeof(RowId));
  }

  for (std::size_t k = 0; k < compared_keys; ++k) {
    if (!shape.build_keys[k].null_safe) {
      continue;
    }
    if (nullable[shape.build_keys[k].column]) {
      keys[k].null_offset = take(1);
    }
    compares_keys = true;
  }
  for (const std::uint32_t column : shape.stored_columns) {
    if (nullable[column]) {
      columns[column].null_offset = take(1);
    }
  }
  stride = duckdb::AlignValue<std::uint32_t, 4>(stride);
}

}  // namespace merganser
