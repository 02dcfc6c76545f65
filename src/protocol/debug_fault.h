#pragma once

#include <cstdint>

namespace merganser {

// What the last segment does to its summaries, to test that losing one costs only speed.
enum class DebugFault : std::uint8_t { kNone, kDropSummary, kDelaySummary, kCorruptSummary };

}  // namespace merganser
