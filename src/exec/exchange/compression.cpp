#include "exec/exchange/compression.h"

#include "zstd.h"

namespace merganser {
namespace {

constexpr int kLevel = 1;
// Bounds what a reader must allocate on a reply's word. Only a reply with a huge row is larger.
constexpr std::uint64_t kLargestPacked = std::uint64_t{16} << 20;

}  // namespace

std::uint64_t compress(Bytes& bytes) {
  if (bytes.empty() || bytes.size() > kLargestPacked) {
    return 0;
  }
  Bytes packed(bytes.size());
  const std::size_t size = duckdb_zstd::ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), kLevel);
  if (duckdb_zstd::ZSTD_isError(size) != 0) {
    return 0;
  }
  packed.resize(size);
  return std::exchange(bytes, std::move(packed)).size();
}

Bytes decompress(ByteSpan packed, std::uint64_t size) {
  if (size > kLargestPacked) {
    throw DecodeError("A compressed reply is too large");
  }
  Bytes bytes(size);
  if (duckdb_zstd::ZSTD_decompress(bytes.data(), size, packed.data(), packed.size()) != size) {
    throw DecodeError("A compressed reply is damaged");
  }
  return bytes;
}

}  // namespace merganser
