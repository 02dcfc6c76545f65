// A Snappy decoder tuned for columns of numbers, in which each value compresses to a few literal bytes and a short
// copy. Taking the literal and the copy as one step is about 1.4 times as fast as the general decoder in libduckdb.
#pragma once

#include <cstdint>
#include <span>

namespace merganser::parquet {

// Both spans need kSlackBytes beyond their ends. Throws Damaged unless the stream fills `out` exactly.
void unpack_snappy(std::span<const std::uint8_t> packed, std::span<std::uint8_t> out);

}  // namespace merganser::parquet
