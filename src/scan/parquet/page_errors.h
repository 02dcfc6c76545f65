// The ways in which decoding a page can fail.
#pragma once

#include <cstddef>
#include <exception>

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

}  // namespace merganser::parquet
