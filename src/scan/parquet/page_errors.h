// The ways in which decoding a page can fail.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <utility>

namespace merganser::parquet {

// Every buffer has this many spare bytes at its end, so that loops may read and write whole vectors.
inline constexpr std::size_t kSlackBytes = 128;

// Thrown for a page in a form that we do not decode. DuckDB's reader then takes over.
class Unsupported : public std::exception {};
// Thrown for a damaged page. Such a page is not passed on to DuckDB, whose reader can overrun its buffers on one.
class Damaged : public std::exception {};

inline void require(bool holds) {
  if (!holds) [[unlikely]] {
    throw Damaged();
  }
}

// These two read from the front of `page`, and shorten it.
inline const std::uint8_t* take_bytes(std::span<const std::uint8_t>& page, std::size_t size) {
  require(size <= page.size());
  return std::exchange(page, page.subspan(size)).data();
}

inline std::uint64_t take_varint(std::span<const std::uint8_t>& page) {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    require(shift < 64);
    const std::uint8_t byte = *take_bytes(page, 1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      return value;
    }
  }
}

}  // namespace merganser::parquet
