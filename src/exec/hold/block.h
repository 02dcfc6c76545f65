// A block is the one columnar format that is used in memory, on the wire and on disk.
//
// A string column with the rows 'ab', NULL and 'c' is stored as the NULL bytes 0 1 0, the offsets 0 2 2 3, and the heap
// "abc". Cutting out the last row gives the NULL byte 0, the offsets 2 3, and the heap "c". The heap starts at the
// first offset, which need not be 0. So any run of rows can be cut out as a block by copying ranges of bytes.
//
// In the full layout, the header's numbers and the offsets have 32 bits, and every section is padded to 8 bytes:
//
//   version, rows, columns; then for each column: width (0 if it varies), has NULLs, heap bytes
//   for each column:  a byte for each row that is 1 for NULL, if the column has NULLs
//                     the values; or, if the width varies, rows + 1 offsets and then the heap
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/wire.h"

namespace merganser {

inline constexpr std::size_t kBlockBytes = std::size_t{1} << 20;

struct ColumnShape {
  std::uint32_t width = 0;
  std::uint32_t has_nulls = 0;
  std::uint32_t heap_bytes = 0;
};

class BlockLayout {
 public:
  struct Sections {
    std::size_t nulls = 0;
    std::size_t values = 0;
    std::size_t heap = 0;
  };

  BlockLayout(std::uint32_t rows, std::vector<ColumnShape> columns);
  // Throws DecodeError unless the header is sound and has these widths.
  static BlockLayout read_header(ByteSpan bytes, std::span<const std::uint32_t> widths);
  // Also clears the block's padding, which would otherwise carry stale memory to the wire.
  void write_header(std::uint8_t* block) const;

  [[nodiscard]] std::uint32_t rows() const { return rows_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] const std::vector<ColumnShape>& columns() const { return columns_; }
  [[nodiscard]] const Sections& sections(std::size_t column) const { return sections_[column]; }

 private:
  std::uint32_t rows_;
  std::vector<ColumnShape> columns_;
  std::vector<Sections> sections_;
  std::size_t bytes_ = 0;
};

class Block {
 public:
  // `owner` keeps `bytes` alive.
  Block(BlockLayout layout, const std::uint8_t* bytes, std::shared_ptr<const void> owner)
      : layout_(std::move(layout)), bytes_(bytes), owner_(std::move(owner)) {}
  // Opens the block at the start of `bytes`. The bytes need not be trusted, as every length and offset is checked.
  static std::shared_ptr<const Block> open(ByteSpan bytes, std::span<const std::uint32_t> widths,
                                           std::shared_ptr<const void> owner);

  [[nodiscard]] const BlockLayout& layout() const { return layout_; }
  [[nodiscard]] const std::uint8_t* bytes() const { return bytes_; }
  // Returns one byte for each row, which is 1 for NULL. Returns null if the column has no NULLs.
  [[nodiscard]] const std::uint8_t* nulls(std::size_t column) const {
    return layout_.columns()[column].has_nulls != 0 ? bytes_ + layout_.sections(column).nulls : nullptr;
  }
  [[nodiscard]] const std::uint8_t* values(std::size_t column) const {
    return bytes_ + layout_.sections(column).values;
  }
  [[nodiscard]] const std::uint32_t* offsets(std::size_t column) const {
    return reinterpret_cast<const std::uint32_t*>(values(column));
  }
  [[nodiscard]] const std::uint8_t* heap(std::size_t column) const { return bytes_ + layout_.sections(column).heap; }

 private:
  BlockLayout layout_;
  const std::uint8_t* bytes_;
  std::shared_ptr<const void> owner_;
};

struct RowRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] std::uint32_t size() const { return end - begin; }
};

using ReadBlockBytes = std::function<void(std::size_t offset, std::size_t size, std::uint8_t* out)>;

// Appends `rows` of a block to `out` as a block of their own. `read` fetches the bytes of the whole block.
BlockLayout cut_block(const BlockLayout& whole, const ReadBlockBytes& read, RowRange rows, Bytes& out);

}  // namespace merganser
