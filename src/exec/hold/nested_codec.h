// Encodes a value of a nested type as one string of bytes, so that blocks and tables can treat the value as a string.
// Unlike a sort key, the encoding keeps every bit, such as the sign of a zero.
//
// The list [7, NULL] becomes: 1 (valid), 2 (the length), 1 (valid), 7, 0 (NULL). Each validity flag is one byte, a
// length is four bytes, and a value such as 7 has the width of its type.
#pragma once

#include "base/wire.h"
#include "exec/keys/vectors.h"

namespace merganser {

void encode_nested(const duckdb::RecursiveUnifiedVectorFormat& column, idx_t row, Bytes& out);
// Throws DecodeError if the bytes are not a value of the flat vector's type.
void decode_nested(ByteSpan bytes, Vector& column, idx_t row);

}  // namespace merganser
