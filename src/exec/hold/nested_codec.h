// A value of a nested type as one string of bytes, so that blocks and tables can treat it as a string.
// Unlike a sort key it keeps every bit, such as the sign of a zero.
#pragma once

#include "base/wire.h"
#include "exec/keys/vectors.h"

namespace merganser {

void encode_nested(const duckdb::RecursiveUnifiedVectorFormat& column, idx_t row, Bytes& out);
// Throws DecodeError if the bytes are not a value of the flat vector's type.
void decode_nested(ByteSpan bytes, Vector& column, idx_t row);

}  // namespace merganser
