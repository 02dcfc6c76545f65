// A fast way to make DuckDB's string_t.
#pragma once

#include "exec/keys/vectors.h"

namespace merganser {

// Returns the bytes that string_t's constructor would make, but avoids its calls of memset and memcpy. Always reads 12
// bytes from `text`, whatever the size.
inline Bits128 string_words(const char* text, std::uint32_t size) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text);
  const auto first = [](std::uint32_t count) {
    return count >= 8 ? ~std::uint64_t{0} : (std::uint64_t{1} << (8 * count)) - 1;
  };
  const std::uint64_t prefix = load<std::uint32_t>(bytes) & first(size);
  const std::uint64_t rest = load<std::uint64_t>(bytes + 4) & first(std::max(size, 4U) - 4);
  return {.low = size | (prefix << 32),
          .high = size <= string_t::INLINE_LENGTH ? rest : reinterpret_cast<std::uintptr_t>(text)};
}

}  // namespace merganser
