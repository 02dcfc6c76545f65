#include "scan/parquet/page_reader.h"

#include <cstring>

#include "duck/readers/parquet_pages.h"
#include "lz4.hpp"
#include "scan/parquet/page_errors.h"
#include "scan/parquet/snappy.h"
#include "thrift/protocol/TCompactProtocol.h"
#include "thrift/transport/TVirtualTransport.h"
#include "zstd.h"

namespace merganser::parquet {
namespace {

namespace thrift = duckdb_apache::thrift;
using duckdb_parquet::CompressionCodec;

// Reading this far ahead fetches the next header too, and several pages if they are small.
constexpr std::size_t kReadAhead = 4096;
// The only strings in a page header are its statistics.
constexpr std::int32_t kLongestHeaderString = 1 << 24;

void unpack_bytes(CompressionCodec::type codec, std::span<const std::uint8_t> packed, std::span<std::uint8_t> out) {
  if (codec == CompressionCodec::SNAPPY) {
    return unpack_snappy(packed, out);
  }
  if (codec == CompressionCodec::ZSTD) {
    return require(duckdb_zstd::ZSTD_decompress(out.data(), out.size(), packed.data(), packed.size()) == out.size());
  }
  if (codec == CompressionCodec::LZ4_RAW) {
    const int size = duckdb_lz4::LZ4_decompress_safe(reinterpret_cast<const char*>(packed.data()),
                                                     reinterpret_cast<char*>(out.data()),
                                                     static_cast<int>(packed.size()), static_cast<int>(out.size()));
    return require(std::cmp_equal(size, out.size()));
  }
  if (codec != CompressionCodec::UNCOMPRESSED) {
    throw Unsupported();
  }
  require(packed.size() == out.size());
  std::ranges::copy(packed, out.begin());
}

}  // namespace

class PageReader::HeaderInput : public thrift::transport::TVirtualTransport<HeaderInput> {
 public:
  explicit HeaderInput(PageReader& pages) : pages_(pages) {}

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): Thrift calls the derived class's
  std::uint32_t read(std::uint8_t* out, std::uint32_t size) {
    std::ranges::copy(pages_.fetch(pages_.position_, size), out);
    pages_.position_ += size;
    return size;
  }

 private:
  PageReader& pages_;
};

PageReader::PageReader(duckdb::Allocator& allocator)
    : allocator_(allocator),
      headers_(std::make_unique<thrift::protocol::TCompactProtocolT<HeaderInput>>(
          std::make_shared<HeaderInput>(*this), kLongestHeaderString, kLongestHeaderString)) {}

PageReader::~PageReader() = default;

void PageReader::start(ChunkSource source) {
  source_ = std::move(source);
  position_ = source_.begin;
  window_begin_ = window_end_ = 0;
}

void PageReader::make_room(PageBuffer& buffer, std::size_t size) {
  if (buffer && buffer.use_count() == 1 && buffer->GetSize() >= size + kSlackBytes) {
    return;
  }
  buffer = nullptr;
  // The pages of one column differ a little in size, so the buffer gets an eighth extra for the next page.
  buffer = std::make_shared<duckdb::AllocatedData>(allocator_.Allocate(size + (size / 8) + kSlackBytes));
}

std::span<const std::uint8_t> PageReader::fetch(std::uint64_t offset, std::size_t size) {
  require(offset <= source_.end && size <= source_.end - offset);
  if (!window_ || offset < window_begin_ || offset + size > window_end_) {
    const std::size_t wanted = std::min<std::uint64_t>(size + kReadAhead, source_.end - offset);
    window_end_ = 0;
    make_room(window_, wanted);
    source_.read(offset, wanted, window_->get());
    window_begin_ = offset;
    window_end_ = offset + wanted;
  }
  return {window_->get() + (offset - window_begin_), size};
}

PageReader::Page PageReader::next() {
  Page page;
  try {
    page.header.read(headers_.get());
  } catch (const thrift::TException&) {
    throw Damaged();
  }
  require(has_sound_lengths(page.header));
  page.offset = std::exchange(position_, position_ + page.header.compressed_page_size);
  return page;
}

std::span<const std::uint8_t> PageReader::unpack(const Page& page, PageBuffer& buffer) {
  make_room(buffer, page.header.uncompressed_page_size);
  const std::span<std::uint8_t> out(buffer->get(), page.header.uncompressed_page_size);
  // A page that hardly shrank is unpacked as fast as it is copied.
  if (source_.keeper && std::cmp_less(page.header.compressed_page_size, out.size() - (out.size() / 8))) {
    source_.keeper(page.offset, out, [&] { unpack_into(page, out); });
  } else {
    unpack_into(page, out);
  }
  return out;
}

void PageReader::unpack_into(const Page& page, std::span<std::uint8_t> out) {
  const duckdb_parquet::PageHeader& header = page.header;
  const std::span<const std::uint8_t> packed = fetch(page.offset, header.compressed_page_size);
  require(checksum_matches(header, packed));
  CompressionCodec::type codec = source_.codec;
  std::size_t plain = 0;
  if (header.type == duckdb_parquet::PageType::DATA_PAGE_V2) {
    // The levels of a version 2 page are never compressed.
    plain = static_cast<std::uint32_t>(header.data_page_header_v2.definition_levels_byte_length);
    require(header.data_page_header_v2.repetition_levels_byte_length == 0);
    std::ranges::copy(packed.first(plain), out.begin());
    if (!header.data_page_header_v2.is_compressed || plain == packed.size()) {
      codec = CompressionCodec::UNCOMPRESSED;
    }
  }
  unpack_bytes(codec, packed.subspan(plain), out.subspan(plain));
}

}  // namespace merganser::parquet
