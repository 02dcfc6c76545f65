// One column of a block that is still being filled. Its rows are kept in the order in which they arrived.
#pragma once

#include "exec/hold/block.h"
#include "exec/keys/vectors.h"

namespace merganser {

class StagedColumn {
 public:
  explicit StagedColumn(std::uint32_t width) : width_(width) { clear(); }

  void append(Vector& column, idx_t count);
  [[nodiscard]] ColumnShape shape() const;
  [[nodiscard]] std::size_t bytes() const { return nulls_.size() + values_.size() + heap_.size(); }
  // Row i of the block is staged row `order[i]`, or row i if `order` is null.
  void write(const std::uint32_t* order, const BlockLayout::Sections& at, std::uint8_t* block) const;
  void clear();

 private:
  void append_nulls(const UnifiedVectorFormat& format, idx_t count);
  void append_strings(const UnifiedVectorFormat& format, idx_t count, std::uint32_t* ends);
  void append_nested(Vector& column, idx_t count, std::uint32_t* ends);
  void write_strings(const std::uint32_t* order, std::uint32_t* offsets, std::uint8_t* heap) const;

  std::size_t width_;
  std::size_t rows_ = 0;
  Bytes nulls_;   // empty until the column has a NULL
  Bytes values_;  // the values, or the heap offsets if the width varies
  Bytes heap_;
};

}  // namespace merganser
