// Compresses replies for links so slow that the processor's time is the cheaper.
#pragma once

#include "base/wire.h"

namespace merganser {

// Zstandard's fastest levels pack about 300 MB a second, which wins clearly only well below a gigabit.
inline constexpr double kSlowLinkBytesPerSecond = 60e6;

// Returns the former size, or 0 if the bytes did not shrink and were left as they were.
std::uint64_t compress(Bytes& bytes);
// Throws DecodeError unless they expand to exactly that size.
[[nodiscard]] Bytes decompress(ByteSpan packed, std::uint64_t size);

}  // namespace merganser
