#pragma once

#include <cstdint>

namespace merganser {

// What the last segment does wrong, to test that a lost summary or a slow machine costs only speed.
enum class DebugFault : std::uint8_t { kNone, kDropSummary, kDelaySummary, kCorruptSummary, kSlowSegment };

}  // namespace merganser
