// Decodes a column that is not nested, and whose pages refer to a dictionary or can be made plain.
//
// A batch is decoded in two steps. First, load() finds every row's dictionary code, or the row's value if its page has
// no dictionary. Filters then narrow the rows, working on the codes if they can. Second, emit() fetches the values of
// only the rows that are left.
#pragma once

#include <optional>

#include "base/wire.h"
#include "exec/keys/vectors.h"
#include "scan/parquet/page_reader.h"
#include "scan/parquet/runs.h"

namespace merganser::parquet {

class FlatColumn {
 public:
  // `type` must be a boolean, or an integer, float or string type that the file stores in the same form as DuckDB does.
  // A decimal may also be big-endian, in no more bytes than DuckDB gives it.
  FlatColumn(LogicalType type, duckdb::Allocator& allocator);

  [[nodiscard]] const LogicalType& type() const { return type_; }
  void start(ChunkSource source, bool nullable, std::size_t big_endian_width = 0);

  // Loads a batch. Rows are numbered within the column chunk, and batches must come in ascending order. A page that
  // lies wholly between two batches is never read. Throws Damaged or Unsupported, after which the rest of the chunk
  // cannot be read.
  void load(std::uint64_t first_row, idx_t count);

  // Returns each row's dictionary code, or null unless the whole batch refers to the dictionary. The dictionary's last
  // entry stands for NULL.
  [[nodiscard]] const std::uint32_t* codes() const { return is_coded_ ? codes_.data() : nullptr; }
  [[nodiscard]] Vector& dictionary() const { return dictionary_->data; }
  [[nodiscard]] idx_t dictionary_size() const { return null_code_ + 1; }

  // Fills a freshly reset vector with the first `count` rows of the batch, or with those that `rows` names.
  void emit(const std::uint32_t* rows, idx_t count, Vector& out);

 private:
  // Opens the page that contains `row`, and returns how many of the page's undecoded rows come before `row`.
  std::uint64_t open_page_of(std::uint64_t row);
  void open_page(const PageReader::Page& page);
  // Returns the values in DuckDB's plain form. They are in `page_bytes_` unless they had to be converted.
  ByteSpan as_plain(ByteSpan values, duckdb_parquet::Encoding::type encoding, std::size_t rows);
  void read_dictionary();
  void decode_batch(idx_t count);
  // Decodes `count` rows of the open page into the batch, from position `at` on.
  void decode_rows(idx_t at, idx_t count);
  void decode_plain(idx_t at, idx_t count, const std::uint64_t* present, idx_t present_count);
  void look_up_codes(idx_t at, idx_t count);

  LogicalType type_;
  std::size_t width_;
  bool is_text_;
  bool nullable_ = false;
  std::size_t big_endian_width_ = 0;
  PageReader pages_;

  std::optional<PageReader::Page> dictionary_page_;
  PageBuffer dictionary_bytes_;
  duckdb::buffer_ptr<duckdb::VectorChildBuffer> dictionary_;
  std::uint32_t null_code_ = 0;

  PageBuffer page_bytes_;
  std::shared_ptr<Bytes> converted_;
  std::shared_ptr<const void> plain_owner_;  // of the open page's strings
  std::uint64_t next_row_ = 0;
  std::uint64_t page_end_ = 0;
  bool page_is_coded_ = false;
  std::span<const std::uint8_t> plain_;
  std::uint64_t page_start_ = 0;
  Bytes page_nulls_;  // a bit for each row
  RunReader<kBatchRows> page_codes_;

  bool is_coded_ = false;
  bool has_nulls_ = false;
  std::vector<std::shared_ptr<const void>> batch_pages_;  // the pages that the batch's strings point into
  alignas(64) std::array<std::uint32_t, kBatchRows + kSlackBytes> codes_;  // so that no vector spans two cache lines
  Batch<std::uint8_t> nulls_;
  Batch<Bits128> values_;
};

}  // namespace merganser::parquet
