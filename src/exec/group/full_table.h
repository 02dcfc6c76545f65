// What a thread does when its first table of groups is full: let it grow, or empty it and go on.
#pragma once

#include <cstdint>

namespace merganser {

// The limit with which a table starts, if there is memory for it, and the most that it grows to.
inline constexpr std::uint64_t kTableBytes = std::uint64_t{12} << 20;
inline constexpr std::uint64_t kLargestTableBytes = 32 * kTableBytes;

// How far a table has come at some moment.
struct Filling {
  double rows = 0;
  double groups = 0;
};

struct FullTable {
  Filling half_full{};
  Filling now{};
  std::uint64_t rows_met = 0;  // by this thread, also before the table was last emptied
  std::uint64_t bytes = 0;
  std::uint64_t limit = 0;
  std::uint64_t largest_limit = 0;
  std::uint64_t cache_bytes = 0;  // of the core's own cache
  bool has_string_keys = false;
  bool must_meet_every_row = false;
};

enum class TableStep : std::uint8_t {
  kGrow,    // Keep its groups, and double its limit.
  kEmpty,   // Empty it, and fill it again.
  kShrink,  // The same, but only to the size of the core's own cache.
  kPass,    // Empty it, and send the next rows straight to the final tables.
};

[[nodiscard]] TableStep next_step(const FullTable& table);

}  // namespace merganser
