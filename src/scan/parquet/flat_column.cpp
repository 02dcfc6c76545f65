#include "scan/parquet/flat_column.h"

#include "scan/parquet/codes.h"
#include "scan/parquet/other_encodings.h"
#include "scan/parquet/plain_values.h"

namespace merganser::parquet {
namespace {

using duckdb_parquet::Encoding;
using duckdb_parquet::PageType;

// A few bytes may stand for any number of rows, and DuckDB's reader takes such a page a batch at a time.
constexpr std::size_t kMostRowsInPage = std::size_t{1} << 27;

void keep_alive(const std::shared_ptr<const void>& page, Vector& strings) {
  duckdb::StringVector::AddBuffer(strings, keeping_alive(page));
}

template <class T>
void pick(const T* __restrict from, const std::uint32_t* rows, idx_t count, T* __restrict to) {
  if (rows == nullptr) {
    std::copy_n(from, count, to);
  } else {
    gather(from, rows, count, to);
  }
}

void pick_values(std::size_t width, const void* from, const std::uint32_t* rows, idx_t count, void* to) {
  with_width(width, [&]<class T>(T) { pick(static_cast<const T*>(from), rows, count, static_cast<T*>(to)); });
}

}  // namespace

// NOLINTNEXTLINE(*-member-init): the buffers are written before they are read
FlatColumn::FlatColumn(LogicalType type, duckdb::Allocator& allocator)
    : type_(std::move(type)),
      width_(duckdb::GetTypeIdSize(type_.InternalType())),
      is_text_(type_.InternalType() == PhysicalType::VARCHAR),
      pages_(allocator) {}

void FlatColumn::start(ChunkSource source, bool nullable, std::size_t big_endian_width) {
  big_endian_width_ = big_endian_width;
  pages_.start(std::move(source));
  nullable_ = nullable;
  dictionary_page_.reset();
  dictionary_.reset();
  next_row_ = page_end_ = 0;
}

ByteSpan FlatColumn::as_plain(ByteSpan values, Encoding::type encoding, std::size_t rows) {
  const bool is_boolean = type_.InternalType() == PhysicalType::BOOL;
  const bool is_word = !is_text_ && !is_boolean && big_endian_width_ == 0;
  if (encoding == Encoding::PLAIN && (is_word || is_text_)) {
    plain_owner_ = page_bytes_;
    return values;
  }
  if (!converted_ || converted_.use_count() > 1) {
    converted_ = std::make_shared<Bytes>();
  }
  plain_owner_ = converted_;
  if (encoding == Encoding::PLAIN && type_.id() == duckdb::LogicalTypeId::UUID) {
    return plain_from_uuids(values, *converted_);
  }
  if (encoding == Encoding::PLAIN) {
    return is_boolean ? plain_from_bits(values, *converted_)
                      : plain_from_big_endian(values, big_endian_width_, width_, *converted_);
  }
  if (encoding == Encoding::RLE && is_boolean) {
    return plain_from_runs(values, rows, *converted_);
  }
  if (encoding == Encoding::BYTE_STREAM_SPLIT && is_word) {
    return plain_from_split_bytes(values, width_, *converted_);
  }
  if (encoding == Encoding::DELTA_BINARY_PACKED && is_word && !type_.IsFloating()) {
    return plain_from_deltas(values, width_, rows, *converted_);
  }
  if ((encoding == Encoding::DELTA_LENGTH_BYTE_ARRAY || encoding == Encoding::DELTA_BYTE_ARRAY) && is_text_) {
    return plain_from_delta_strings(values, encoding == Encoding::DELTA_BYTE_ARRAY, rows, *converted_);
  }
  throw Unsupported();
}

void FlatColumn::read_dictionary() {
  if (!dictionary_page_) {
    throw Damaged();
  }
  const duckdb_parquet::DictionaryPageHeader& header = dictionary_page_->header.dictionary_page_header;
  if (header.encoding != Encoding::PLAIN && header.encoding != Encoding::PLAIN_DICTIONARY) {
    throw Unsupported();
  }
  std::span<const std::uint8_t> bytes = pages_.unpack(*dictionary_page_, dictionary_bytes_);
  null_code_ = header.num_values;
  if (!is_text_) {
    bytes = as_plain(bytes, Encoding::PLAIN, null_code_);
    plain_owner_ = nullptr;
  }
  require(null_code_ <= bytes.size() / std::min(width_, sizeof(std::uint32_t)));
  dictionary_ = duckdb::DictionaryVector::CreateReusableDictionary(type_, dictionary_size());
  // Numbers are always copied out of the dictionary, so it can be the page itself. The slack holds the NULL entry.
  const bool is_page_itself = !is_text_ && bytes.data() == dictionary_bytes_->get();
  if (is_page_itself) {
    require(null_code_ <= bytes.size() / width_);
    FlatVector::SetData(dictionary(), dictionary_bytes_->get());
  } else {
    take_plain(type_, bytes, null_code_, FlatVector::GetData(dictionary()));
  }
  std::uint8_t* values = FlatVector::GetData(dictionary());
  std::memset(values + (null_code_ * width_), 0, width_);
  FlatVector::Validity(dictionary()).Reset(dictionary_size());
  // The NULL entry is marked only in a nullable column, since DuckDB's operators are faster without a validity mask.
  if (nullable_) {
    FlatVector::Validity(dictionary()).SetInvalid(null_code_);
  }
  if (is_text_) {
    keep_alive(dictionary_bytes_, dictionary());
  }
}

std::uint64_t FlatColumn::open_page_of(std::uint64_t row) {
  while (row >= page_end_) {
    PageReader::Page page = pages_.next();
    const duckdb_parquet::PageHeader& header = page.header;
    if (header.type == PageType::INDEX_PAGE) {
      continue;
    }
    if (header.type == PageType::DICTIONARY_PAGE) {
      require(!dictionary_page_ && header.__isset.dictionary_page_header);
      dictionary_page_ = std::move(page);
      continue;
    }
    const bool is_v1 = header.type == PageType::DATA_PAGE && header.__isset.data_page_header;
    require(is_v1 || (header.type == PageType::DATA_PAGE_V2 && header.__isset.data_page_header_v2));
    const std::int32_t rows = is_v1 ? header.data_page_header.num_values : header.data_page_header_v2.num_values;
    require(rows >= 0);
    next_row_ = std::exchange(page_end_, page_end_ + rows);
    if (row < page_end_) {
      open_page(page);
    }
  }
  return row - next_row_;
}

void FlatColumn::open_page(const PageReader::Page& page) {
  const duckdb_parquet::PageHeader& header = page.header;
  const bool is_v1 = header.type == PageType::DATA_PAGE;
  const Encoding::type encoding = is_v1 ? header.data_page_header.encoding : header.data_page_header_v2.encoding;
  page_is_coded_ = encoding == Encoding::RLE_DICTIONARY || encoding == Encoding::PLAIN_DICTIONARY;
  plain_owner_ = nullptr;  // so that its buffer can be used again
  if (page_is_coded_ && !dictionary_) {
    read_dictionary();
  }

  std::span<const std::uint8_t> bytes = pages_.unpack(page, page_bytes_);
  std::size_t level_bytes = is_v1 ? 0 : header.data_page_header_v2.definition_levels_byte_length;
  if (is_v1 && nullable_) {
    if (header.data_page_header.definition_level_encoding != Encoding::RLE) {
      throw Unsupported();
    }
    level_bytes = merganser::load<std::uint32_t>(take_bytes(bytes, sizeof(std::uint32_t)));
  }
  const std::uint8_t* levels = take_bytes(bytes, level_bytes);
  page_start_ = next_row_;
  if (const std::size_t rows = page_end_ - page_start_; nullable_) {
    if (rows > kMostRowsInPage) {
      throw Unsupported();
    }
    page_nulls_.assign((rows / 8) + kSlackBytes, 0);
    decode_nulls({levels, level_bytes}, rows, page_nulls_.data());
  }
  if (page_is_coded_) {
    const std::uint8_t bit_width =
        bytes.empty() ? 0 : *take_bytes(bytes, 1);  // a page of only NULLs may have no more bytes
    page_codes_.start(bytes.data(), bytes.data() + bytes.size(), bit_width);
  } else if (!bytes.empty()) {
    bytes = as_plain(bytes, encoding, page_end_ - next_row_);
  }
  plain_ = bytes;
}

void FlatColumn::load(std::uint64_t first_row, idx_t count) {
  batch_pages_.clear();
  // A page has no index, so rows before the batch are decoded and dropped.
  for (std::uint64_t before = open_page_of(first_row); before > 0; before = first_row - next_row_) {
    decode_batch(std::min<std::uint64_t>(before, kBatchRows));
  }
  decode_batch(count);
}

void FlatColumn::decode_batch(idx_t count) {
  is_coded_ = true;
  has_nulls_ = false;
  batch_pages_.clear();
  for (idx_t at = 0; at < count;) {
    open_page_of(next_row_);
    const idx_t rows = std::min<std::uint64_t>(count - at, page_end_ - next_row_);
    decode_rows(at, rows);
    at += rows;
    next_row_ += rows;
  }
}

void FlatColumn::decode_rows(idx_t at, idx_t count) {
  std::array<std::uint64_t, kBatchRows / 64> present;
  const idx_t present_count =
      nullable_ ? find_present(page_nulls_.data(), next_row_ - page_start_, count, present.data()) : count;
  has_nulls_ |= present_count < count;
  if (!page_is_coded_) {
    if (std::exchange(is_coded_, false) && at > 0) {
      look_up_codes(0, at);
    }
    return decode_plain(at, count, present.data(), present_count);
  }
  const std::uint32_t* codes = page_codes_.next(present_count);
  std::uint32_t* out = codes_.data() + at;
  const std::uint32_t largest = present_count == count ? copy_codes(codes, count, out)
                                                       : spread_codes(codes, present.data(), count, null_code_, out);
  require(present_count == 0 || largest < null_code_);
  if (!is_coded_) {
    look_up_codes(at, count);
  }
}

void FlatColumn::decode_plain(idx_t at, idx_t count, const std::uint64_t* present, idx_t present_count) {
  std::uint8_t* values = reinterpret_cast<std::uint8_t*>(values_.data()) + (at * width_);
  if (is_text_) {
    batch_pages_.push_back(plain_owner_);
  }
  if (present_count == count) {
    std::memset(nulls_.data() + at, 0, count);
    return take_plain(type_, plain_, count, values);
  }
  std::array<Bits128, kBatchRows + 1> dense;
  take_plain(type_, plain_, present_count, reinterpret_cast<std::uint8_t*>(dense.data()));
  with_width(width_, [&]<class T>(T blank) {
    auto* next = reinterpret_cast<T*>(dense.data());
    next[present_count] = blank;
    std::uint8_t* __restrict nulls = nulls_.data() + at;
    for (idx_t i = 0; i < count; ++i) {
      const std::uint64_t is_present = (present[i / 64] >> (i % 64)) & 1;
      store(values + (i * sizeof(T)), *next);
      nulls[i] = is_present ^ 1U;
      next += is_present;
    }
  });
}

void FlatColumn::look_up_codes(idx_t at, idx_t count) {
  pick_values(width_, FlatVector::GetData(dictionary()), codes_.data() + at, count,
              reinterpret_cast<std::uint8_t*>(values_.data()) + (at * width_));
  for (idx_t i = at; i < at + count; ++i) {
    nulls_[i] = static_cast<std::uint8_t>(codes_[i] == null_code_);
  }
  if (is_text_) {
    batch_pages_.push_back(dictionary_bytes_);
  }
}

void FlatColumn::emit(const std::uint32_t* rows, idx_t count, Vector& out) {
  Batch<std::uint8_t> nulls;
  if (!is_coded_) {
    pick_values(width_, values_.data(), rows, count, FlatVector::GetData(out));
    for (const std::shared_ptr<const void>& page : batch_pages_) {
      keep_alive(page, out);
    }
    if (has_nulls_) {
      pick(nulls_.data(), rows, count, nulls.data());
    }
  } else if (is_text_) {
    // DuckDB hashes such strings, and applies functions to them, once for each entry.
    SelectionVector codes(count);
    pick(codes_.data(), rows, count, codes.data());
    return out.Dictionary(dictionary_, codes);
  } else {
    Batch<std::uint32_t> picked;
    if (rows != nullptr) {
      pick(codes_.data(), rows, count, picked.data());
    }
    const std::uint32_t* codes = rows != nullptr ? picked.data() : codes_.data();
    pick_values(width_, FlatVector::GetData(dictionary()), codes, count, FlatVector::GetData(out));
    const std::uint32_t null_code = null_code_;
    if (has_nulls_) {
      std::transform(codes, codes + count, nulls.data(), [=](std::uint32_t code) { return code == null_code; });
    }
  }
  if (has_nulls_) {
    apply_nulls(nulls.data(), count, out);
  }
}

}  // namespace merganser::parquet
