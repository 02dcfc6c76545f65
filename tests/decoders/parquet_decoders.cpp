#include "decoders/parquet_decoders.h"

#include <cstdlib>

#include "scan/parquet/flat_column.h"
#include "scan/parquet/page_errors.h"
#include "scan/parquet/snappy.h"
#include "thrift/protocol/TCompactProtocol.h"
#include "thrift/transport/TVirtualTransport.h"

namespace merganser::testing {
namespace {

using duckdb_parquet::CompressionCodec;
using duckdb_parquet::Encoding;
using duckdb_parquet::PageHeader;
using duckdb_parquet::PageType;

constexpr std::size_t kLargestBuffer = std::size_t{1} << 20;
constexpr std::int32_t kRowsInPage = 16;

// The sanitizers see what malloc gives, and not what DuckDB's own allocator does.
duckdb::Allocator& watched_allocator() {
  // NOLINTBEGIN(*-no-malloc)
  static duckdb::Allocator allocator(
      [](duckdb::PrivateAllocatorData*, idx_t size) {
        parquet::require(size <= kLargestBuffer);
        return static_cast<duckdb::data_ptr_t>(std::malloc(size));
      },
      [](duckdb::PrivateAllocatorData*, duckdb::data_ptr_t bytes, idx_t) { std::free(bytes); },
      [](duckdb::PrivateAllocatorData*, duckdb::data_ptr_t bytes, idx_t, idx_t size) {
        return static_cast<duckdb::data_ptr_t>(std::realloc(bytes, size));
      },
      nullptr);
  // NOLINTEND(*-no-malloc)
  return allocator;
}

// The bits of an input's first byte, which says what the column chunk after it holds.
enum Form : std::uint8_t { kText = 1, kWide = 2, kNullable = 4, kSnappy = 8 };

void use_pages(const Bytes& input) {
  parquet::require(!input.empty());
  const std::uint8_t form = input[0];
  const LogicalType number = (form & kWide) != 0 ? LogicalType::BIGINT : LogicalType::INTEGER;
  const LogicalType type = (form & kText) != 0 ? LogicalType::VARCHAR : number;
  const auto column = std::make_unique<parquet::FlatColumn>(type, watched_allocator());
  column->start({.read = [&](std::uint64_t offset, std::size_t size,
                             std::uint8_t* out) { std::copy_n(input.data() + offset, size, out); },
                 .begin = 1,
                 .end = input.size(),
                 .codec = (form & kSnappy) != 0 ? CompressionCodec::SNAPPY : CompressionCodec::UNCOMPRESSED},
                (form & kNullable) != 0);
  // The first batch starts inside a page, and the second spans two.
  for (const auto& [first, count] : {std::pair{3, 5}, std::pair{10, (2 * kRowsInPage) - 10}}) {
    column->load(first, count);
    Vector values(type);
    column->emit(nullptr, count, values);
    values.Flatten(count);
    std::string copies;
    for (int row = 0; type == LogicalType::VARCHAR && row < count; ++row) {
      const string_t& text = FlatVector::GetData<string_t>(values)[row];
      if (!FlatVector::IsNull(values, row)) {
        copies.append(text.GetData(), text.GetSize());
      }
    }
  }
}

// The input's first two bytes are the size that it should unpack to.
void use_snappy(const Bytes& input) {
  parquet::require(input.size() >= 2);
  Bytes packed(input.begin() + 2, input.end());
  const std::size_t packed_size = packed.size();
  const std::size_t size = load<std::uint16_t>(input.data());
  packed.resize(packed_size + parquet::kSlackBytes, 0);
  packed.shrink_to_fit();
  Bytes out(size + parquet::kSlackBytes);
  parquet::unpack_snappy({packed.data(), packed_size}, {out.data(), size});
}

template <void (*Decode)(const Bytes&)>
bool accepts_parquet(const Bytes& input) {
  try {
    Decode(input);
    return true;
  } catch (const parquet::Damaged&) {
    return false;
  } catch (const parquet::Unsupported&) {
    return false;
  }
}

void append(Bytes& to, const Bytes& more) { to.insert(to.end(), more.begin(), more.end()); }

Bytes plain_values(std::uint8_t form, int count) {
  Bytes values;
  for (int index = 0; index < count; ++index) {
    const auto i = static_cast<std::uint8_t>(index);
    const std::uint8_t length = (form & kText) != 0 ? i % 14 : (form & kWide) * 2;
    append(values, {length, 0, 0, 0});
    values.resize(values.size() + length, 'a' + i);
  }
  return values;
}

// As one literal. The stream starts with its length, seven bits to a byte.
Bytes in_snappy(const Bytes& bytes) {
  const auto size = static_cast<std::uint8_t>(bytes.size());
  Bytes packed = size < 128 ? Bytes{size} : Bytes{size, 1};
  append(packed, {60 << 2, static_cast<std::uint8_t>(size - 1)});
  append(packed, bytes);
  return packed;
}

struct Appender : duckdb_apache::thrift::transport::TVirtualTransport<Appender> {
  explicit Appender(Bytes& target) : bytes(target) {}
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): Thrift calls the derived class's
  void write(const std::uint8_t* more, std::uint32_t size) { bytes.insert(bytes.end(), more, more + size); }

  Bytes& bytes;
};

void append_page(Bytes& chunk, PageHeader header, const Bytes& body) {
  const Bytes stored = (chunk[0] & kSnappy) != 0 ? in_snappy(body) : body;
  header.uncompressed_page_size = static_cast<std::int32_t>(body.size());
  header.compressed_page_size = static_cast<std::int32_t>(stored.size());
  duckdb_apache::thrift::protocol::TCompactProtocolT<Appender> protocol(std::make_shared<Appender>(chunk));
  header.write(&protocol);
  append(chunk, stored);
}

// A dictionary, a page of its codes, and a plain page. Where NULLs may be, one row of each page is NULL.
Bytes sound_chunk(std::uint8_t form) {
  Bytes chunk{form};
  PageHeader dictionary;
  dictionary.type = PageType::DICTIONARY_PAGE;
  dictionary.__isset.dictionary_page_header = true;
  dictionary.dictionary_page_header.num_values = 4;
  append_page(chunk, dictionary, plain_values(form, 4));
  for (const Encoding::type encoding : {Encoding::RLE_DICTIONARY, Encoding::PLAIN}) {
    PageHeader data;
    data.type = PageType::DATA_PAGE;
    data.__isset.data_page_header = true;
    data.data_page_header.num_values = kRowsInPage;
    data.data_page_header.encoding = encoding;
    data.data_page_header.definition_level_encoding = Encoding::RLE;
    Bytes body = (form & kNullable) != 0 ? Bytes{3, 0, 0, 0, 5, 0xEF, 0xFF} : Bytes{};
    // The codes have two bits: a run of eight, and eight that are packed.
    append(body, encoding == Encoding::PLAIN ? plain_values(form, kRowsInPage) : Bytes{2, 16, 3, 3, 0x1B, 0xE4});
    append_page(chunk, data, body);
  }
  return chunk;
}

}  // namespace

Decoder page_decoder() {
  return {"pages",
          accepts_parquet<use_pages>,
          {sound_chunk(0), sound_chunk(kWide | kNullable), sound_chunk(kText | kNullable | kSnappy)}};
}

Decoder snappy_decoder() {
  // A literal, and then copies with offsets of one, two and four bytes.
  return {"snappy",
          accepts_parquet<use_snappy>,
          {{40, 0, 40, 3 << 2, 'a', 'b', 'c', 'd', 1 | (4 << 2), 4, 2 | (19 << 2), 3, 0, 3 | (7 << 2), 9, 0, 0, 0}}};
}

}  // namespace merganser::testing
