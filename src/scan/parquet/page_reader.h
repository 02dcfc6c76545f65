// Walks the pages of one column chunk. A page's bytes are read and unpacked only when they are asked for.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "duckdb/common/allocator.hpp"
#include "parquet_types.h"

namespace merganser::parquet {

using ReadBytes = std::function<void(std::uint64_t offset, std::size_t size, std::uint8_t* out)>;

// Fills `out` with the page at that offset, from an earlier scan's copy or by calling `unpack`.
using PageKeeper =
    std::function<void(std::uint64_t offset, std::span<std::uint8_t> out, const std::function<void()>& unpack)>;

struct ChunkSource {
  ReadBytes read;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;  // the end of the file, not of the chunk, as some writers understate a chunk's size
  duckdb_parquet::CompressionCodec::type codec = duckdb_parquet::CompressionCodec::UNCOMPRESSED;
  PageKeeper keeper{};  // set if another scan reads the same pages
};

// A page's bytes, followed by kSlackBytes. The buffer is reused for the next page unless someone keeps a reference.
using PageBuffer = std::shared_ptr<duckdb::AllocatedData>;

// Every member may throw Damaged or Unsupported.
class PageReader {
 public:
  explicit PageReader(duckdb::Allocator& allocator);
  PageReader(const PageReader&) = delete;
  PageReader& operator=(const PageReader&) = delete;
  PageReader(PageReader&&) = delete;
  PageReader& operator=(PageReader&&) = delete;
  ~PageReader();

  struct Page {
    duckdb_parquet::PageHeader header;
    std::uint64_t offset = 0;  // where the page's bytes start in the file
  };

  void start(ChunkSource source);
  [[nodiscard]] Page next();
  // Decompresses the page into `buffer`, which is replaced if it is too small or is shared.
  std::span<const std::uint8_t> unpack(const Page& page, PageBuffer& buffer);

 private:
  class HeaderInput;

  // Returns bytes of the file, which stay valid until the next call.
  std::span<const std::uint8_t> fetch(std::uint64_t offset, std::size_t size);
  void unpack_into(const Page& page, std::span<std::uint8_t> out);
  void make_room(PageBuffer& buffer, std::size_t size);

  duckdb::Allocator& allocator_;
  ChunkSource source_;
  std::uint64_t position_ = 0;
  std::unique_ptr<duckdb_apache::thrift::protocol::TProtocol> headers_;
  PageBuffer window_;
  std::uint64_t window_begin_ = 0;
  std::uint64_t window_end_ = 0;
};

}  // namespace merganser::parquet
