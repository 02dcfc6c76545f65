#include "exec/hold/block.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace merganser {
namespace {

constexpr std::uint32_t kBlockVersion = 1;
constexpr std::size_t kOffsetBytes = sizeof(std::uint32_t);
using Header = std::array<std::uint32_t, 3>;

constexpr std::size_t padded(std::size_t bytes) { return (bytes + 7) / 8 * 8; }

constexpr std::size_t header_bytes(std::size_t columns) { return sizeof(Header) + (columns * sizeof(ColumnShape)); }

constexpr std::size_t value_bytes(const ColumnShape& column, std::size_t rows) {
  return column.width != 0 ? rows * column.width : (rows + 1) * kOffsetBytes;
}

void clear_padding(std::uint8_t* block, std::size_t end) { std::memset(block + end, 0, padded(end) - end); }

}  // namespace

BlockLayout::BlockLayout(std::uint32_t rows, std::vector<ColumnShape> columns)
    : rows_(rows), columns_(std::move(columns)), bytes_(padded(header_bytes(columns_.size()))) {
  sections_.reserve(columns_.size());
  for (const ColumnShape& column : columns_) {
    Sections& at = sections_.emplace_back();
    at.nulls = bytes_;
    at.values = at.nulls + (column.has_nulls != 0 ? padded(rows) : 0);
    at.heap = at.values + padded(value_bytes(column, rows));
    bytes_ = at.heap + padded(column.heap_bytes);
  }
}

BlockLayout BlockLayout::read_header(ByteSpan bytes, std::span<const std::uint32_t> widths) {
  if (bytes.size() < header_bytes(widths.size())) {
    throw DecodeError("A block is cut short");
  }
  Header header;
  std::memcpy(header.data(), bytes.data(), sizeof header);
  const auto [version, rows, column_count] = header;
  if (version != kBlockVersion) {
    throw DecodeError("A block has an unknown version");
  }
  if (column_count != widths.size()) {
    throw DecodeError("A block has the wrong number of columns");
  }
  std::vector<ColumnShape> columns(widths.size());
  for (std::size_t c = 0; c < columns.size(); ++c) {
    std::memcpy(&columns[c], bytes.data() + header_bytes(c), sizeof(ColumnShape));
    if (columns[c].width != widths[c]) {
      throw DecodeError("A block has a column of the wrong width");
    }
  }
  BlockLayout layout(rows, std::move(columns));
  if (layout.bytes() > bytes.size()) {
    throw DecodeError("A block is cut short");
  }
  return layout;
}

void BlockLayout::write_header(std::uint8_t* block) const {
  const Header header{kBlockVersion, rows_, static_cast<std::uint32_t>(columns_.size())};
  std::memcpy(block, header.data(), sizeof header);
  clear_padding(block, header_bytes(columns_.size()));
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    std::memcpy(block + header_bytes(c), &columns_[c], sizeof(ColumnShape));
    if (columns_[c].has_nulls != 0) {
      clear_padding(block, sections_[c].nulls + rows_);
    }
    clear_padding(block, sections_[c].values + value_bytes(columns_[c], rows_));
    clear_padding(block, sections_[c].heap + columns_[c].heap_bytes);
  }
}

std::shared_ptr<const Block> Block::open(ByteSpan bytes, std::span<const std::uint32_t> widths,
                                         std::shared_ptr<const void> owner) {
  auto block = std::make_shared<const Block>(BlockLayout::read_header(bytes, widths), bytes.data(), std::move(owner));
  const std::uint32_t rows = block->layout().rows();
  for (std::size_t c = 0; c < widths.size(); ++c) {
    if (widths[c] != 0) {
      continue;
    }
    const std::uint32_t* offsets = block->offsets(c);
    std::uint32_t descends = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      descends |= static_cast<std::uint32_t>(offsets[row] > offsets[row + 1]);
    }
    if (descends != 0 || offsets[rows] - offsets[0] != block->layout().columns()[c].heap_bytes) {
      throw DecodeError("A block has offsets outside its heap");
    }
  }
  return block;
}

BlockLayout cut_block(const BlockLayout& whole, const ReadBlockBytes& read, RowRange rows, Bytes& out) {
  const auto offset_of = [&](std::size_t column, std::uint32_t row) {
    std::uint32_t offset = 0;
    read(whole.sections(column).values + (row * kOffsetBytes), kOffsetBytes, reinterpret_cast<std::uint8_t*>(&offset));
    return offset;
  };
  std::vector<ColumnShape> columns = whole.columns();
  std::vector<std::uint32_t> heap_starts(columns.size());  // a stored block's offsets start at 0
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (columns[c].width != 0) {
      continue;
    }
    heap_starts[c] = offset_of(c, rows.begin);
    columns[c].heap_bytes = offset_of(c, rows.end) - heap_starts[c];
  }

  BlockLayout cut(rows.size(), std::move(columns));
  const std::size_t start = out.size();
  out.resize(start + cut.bytes());
  std::uint8_t* block = out.data() + start;
  cut.write_header(block);
  for (std::size_t c = 0; c < heap_starts.size(); ++c) {
    const ColumnShape& column = cut.columns()[c];
    const BlockLayout::Sections& from = whole.sections(c);
    const BlockLayout::Sections& to = cut.sections(c);
    const std::size_t stride = column.width != 0 ? column.width : kOffsetBytes;
    if (column.has_nulls != 0) {
      read(from.nulls + rows.begin, rows.size(), block + to.nulls);
    }
    read(from.values + (rows.begin * stride), value_bytes(column, rows.size()), block + to.values);
    if (column.heap_bytes != 0) {
      read(from.heap + heap_starts[c], column.heap_bytes, block + to.heap);
    }
  }
  return cut;
}

}  // namespace merganser
