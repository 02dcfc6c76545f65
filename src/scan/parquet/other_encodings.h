// Turns the values of a page into the plain form in which DuckDB holds them, where the file has them in another.
// Each function fills `out`, and leaves kSlackBytes after the values. It may throw Damaged or Unsupported.
#pragma once

#include "base/wire.h"

namespace merganser::parquet {

// These return the values. `most` is the page's count of rows, NULLs included.
ByteSpan plain_from_deltas(ByteSpan page, std::size_t width, std::size_t most, Bytes& out);
// DELTA_LENGTH_BYTE_ARRAY, or with `shares_prefixes`, DELTA_BYTE_ARRAY.
ByteSpan plain_from_delta_strings(ByteSpan page, bool shares_prefixes, std::size_t most, Bytes& out);
ByteSpan plain_from_split_bytes(ByteSpan page, std::size_t width, Bytes& out);
// For decimals of `stored_width` bytes.
ByteSpan plain_from_big_endian(ByteSpan page, std::size_t stored_width, std::size_t width, Bytes& out);
ByteSpan plain_from_uuids(ByteSpan page, Bytes& out);
// These two are for booleans.
ByteSpan plain_from_runs(ByteSpan page, std::size_t most, Bytes& out);
ByteSpan plain_from_bits(ByteSpan page, Bytes& out);

}  // namespace merganser::parquet
