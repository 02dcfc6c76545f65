// Folds one stage's summaries as they arrive. Not thread-safe.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "adapt/summary.h"

namespace merganser::adapt {

class SummaryCollector {
 public:
  enum class Receipt : std::uint8_t { kAccepted, kStale, kDuplicate, kDamaged };

  SummaryCollector(std::uint64_t query, std::uint32_t stage, int segment_count);

  // Takes an encoded summary. Bad bytes are a receipt, not an exception.
  Receipt accept(ByteSpan message);

  [[nodiscard]] bool complete() const;

  // The fold, only if every segment has contributed. It is moved out, so a second call yields nothing.
  [[nodiscard]] std::optional<FoldedSummary> take();

 private:
  void include(Summary summary);

  std::uint64_t query_;
  std::uint32_t stage_;
  std::vector<bool> arrived_;
  std::size_t arrivals_ = 0;
  std::optional<FoldedSummary> picture_;  // absent once taken, or spoilt by payloads that do not fit together
};

}  // namespace merganser::adapt
