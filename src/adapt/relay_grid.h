// On many segments, a motion in which each asks every other is mostly tiny messages. Its rows then go through relays.
//
// The segments that hold the rows form `groups`, and the buckets form `columns`. One relay collects each column of
// each group. On 256 segments with 16 of each, a segment then asks 16 others twice, and not 255 once.
#pragma once

#include <cstdint>
#include <optional>

namespace merganser::adapt {

struct RelayGrid {
  struct Cell {
    int group = 0;
    int column = 0;
  };

  int groups = 1;
  int columns = 1;

  // What this segment relays, if anything. The relays are spread evenly, and the first is segment 0.
  [[nodiscard]] std::optional<Cell> cell_of(int segment, int segments) const;
  [[nodiscard]] int group_of(int owner, int segments) const { return owner * groups / segments; }

  void fields(auto& io) { io(groups, columns); }
  bool operator==(const RelayGrid&) const = default;
};

// Returns nothing if the rows should go straight to their readers. `is_split` is false if each reader gets all of them.
[[nodiscard]] std::optional<RelayGrid> plan_relays(std::uint64_t bytes, bool is_split, int segments);

}  // namespace merganser::adapt
