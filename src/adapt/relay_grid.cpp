#include "adapt/relay_grid.h"

#include <algorithm>
#include <cmath>

namespace merganser::adapt {
namespace {

// With fewer, the further stage costs more than the messages that it spares.
constexpr int kFewestSegmentsToRelay = 40;
// Copying this much once more costs about as much as a message.
constexpr std::uint64_t kBytesWorthAMessage = 16 << 10;
constexpr std::uint64_t kBytesPerRelay = 256 << 10;

}  // namespace

std::optional<RelayGrid::Cell> RelayGrid::cell_of(int segment, int segments) const {
  const int relays = groups * columns;
  const int relay = ((segment * relays) + segments - 1) / segments;
  if (relay == relays || relay * segments / relays != segment) {
    return std::nullopt;
  }
  return Cell{.group = relay / columns, .column = relay % columns};
}

std::optional<RelayGrid> plan_relays(std::uint64_t bytes, bool is_split, int segments) {
  const auto count = static_cast<std::uint64_t>(segments);
  const std::uint64_t message_bytes = bytes / count / (is_split ? count : 1);
  if (segments < kFewestSegmentsToRelay || message_bytes >= kBytesWorthAMessage) {
    return std::nullopt;
  }
  const auto relays = static_cast<int>(std::clamp<std::uint64_t>(bytes / kBytesPerRelay, 1, count));
  const int columns = is_split ? static_cast<int>(std::sqrt(relays)) : 1;
  return RelayGrid{.groups = relays / columns, .columns = columns};
}

}  // namespace merganser::adapt
