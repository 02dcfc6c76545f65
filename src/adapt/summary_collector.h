// Folds one stage's summaries as they arrive. The collector is not thread-safe.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "adapt/summary.h"

namespace merganser::adapt {

class SummaryCollector {
 public:
  enum class Receipt : std::uint8_t { kAccepted, kStale, kDuplicate, kDamaged };

  // Collects from `segment_count` segments in a row.
  SummaryCollector(std::uint64_t query, std::uint32_t stage, int segment_count, int first_segment = 0);

  // Takes an encoded summary. Bad bytes do not throw, but return kDamaged.
  // If it is already folded from several segments, `members` has the encoded part that is kept of each.
  Receipt accept(ByteSpan message, std::span<const Bytes> members = {});

  [[nodiscard]] bool complete() const;

  // Returns the folded summary if every segment has contributed, and otherwise nothing. The folded summary is moved
  // out, so a second call returns nothing.
  [[nodiscard]] std::optional<FoldedSummary> take();

 private:
  void include(Summary summary, std::vector<Summary> kept);

  std::uint64_t query_;
  std::uint32_t stage_;
  std::uint32_t first_segment_;
  std::vector<bool> arrived_;
  std::size_t arrivals_ = 0;
  // Absent once it has been taken, or once a fold has failed because payloads did not fit together.
  std::optional<FoldedSummary> picture_;
};

}  // namespace merganser::adapt
