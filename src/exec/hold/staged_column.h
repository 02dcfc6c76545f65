// One column of a block in the making, in the order in which its rows arrived.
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
  Bytes nulls_;   // empty until there is one
  Bytes values_;  // or offsets
  Bytes heap_;
};

}  // namespace merganser
