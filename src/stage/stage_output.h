// What the coordinator knows of the rows that a stage has left in its hold.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "adapt/summary.h"
#include "exec/keys/vectors.h"
#include "protocol/hold_spec.h"

namespace merganser {

using adapt::Placement;

[[nodiscard]] inline Placement on_first_segment() { return {.kind = Placement::Kind::kSingle, .keys = {}}; }

// An estimate as a count. The estimate of a long chain of joins may be beyond any integer.
[[nodiscard]] inline std::uint64_t whole_rows(double estimate) {
  return static_cast<std::uint64_t>(std::min(estimate, 1e18));
}

// The sizes are over all segments.
struct StageFigures {
  bool is_counted = false;  // otherwise the stage has not run, and `rows` is an estimate
  std::uint64_t rows = 0;
  std::uint64_t null_key_rows = 0;
  std::uint64_t bytes = 0;
  std::optional<adapt::FoldedSummary> summary{};  // absent if a segment's summary was lost, or none was wanted

  [[nodiscard]] bool is_known_empty() const { return is_counted && rows == 0; }
  [[nodiscard]] const adapt::FoldedSummary* summary_or_null() const { return summary ? &*summary : nullptr; }
};

// The segments drop the hold when the last pointer to this is gone.
struct StageOutput : StageFigures {
  HoldId id = 0;
  Types types{};
  HoldSpec spec{};
  Placement placement{};
};
using StageOutputPtr = std::shared_ptr<const StageOutput>;

}  // namespace merganser
