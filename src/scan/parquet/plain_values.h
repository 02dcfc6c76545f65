// Decodes Parquet's PLAIN encoding, in which a page stores values without a dictionary.
#pragma once

#include <span>

#include "exec/keys/vectors.h"

namespace merganser::parquet {

// Takes `count` values of `type` off the front of `bytes`. Strings point into those bytes. Throws Damaged.
void take_plain(const LogicalType& type, std::span<const std::uint8_t>& bytes, std::size_t count, std::uint8_t* out);

}  // namespace merganser::parquet
