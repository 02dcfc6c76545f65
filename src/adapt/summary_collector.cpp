#include "adapt/summary_collector.h"

#include <utility>

namespace merganser::adapt {
namespace {

Summary part_kept_per_segment(const Summary& summary) {
  Summary kept{.query = summary.query, .stage = summary.stage, .segment = summary.segment};
  for (const Payload& payload : summary.payloads) {
    if (std::visit([]<class T>(const T&) { return T::kKeptPerSegment; }, payload)) {
      kept.payloads.push_back(payload);
    }
  }
  return kept;
}

}  // namespace

SummaryCollector::SummaryCollector(std::uint64_t query, std::uint32_t stage, int segment_count)
    : query_(query), stage_(stage), arrived_(static_cast<std::size_t>(segment_count)), picture_(std::in_place) {
  picture_->segments.resize(arrived_.size());
}

SummaryCollector::Receipt SummaryCollector::accept(ByteSpan message) {
  try {
    Summary summary = decode_summary(message);
    if (summary.query != query_ || summary.stage != stage_) {
      return Receipt::kStale;
    }
    if (summary.segment >= arrived_.size()) {
      return Receipt::kDamaged;
    }
    if (arrived_[summary.segment]) {
      return Receipt::kDuplicate;
    }
    include(std::move(summary));
    return Receipt::kAccepted;
  } catch (const DecodeError&) {
    return Receipt::kDamaged;
  }
}

void SummaryCollector::include(Summary summary) {
  arrived_[summary.segment] = true;
  ++arrivals_;
  // A fold that throws is left half done. So the folded summary is taken out, and is put back only if the fold
  // succeeds.
  std::optional<FoldedSummary> picture = std::exchange(picture_, std::nullopt);
  if (!picture) {
    return;
  }
  picture->segments[summary.segment] = part_kept_per_segment(summary);
  if (arrivals_ == 1) {
    picture->total = std::move(summary);
  } else {
    picture->total.fold(summary);
  }
  picture_ = std::move(picture);
}

bool SummaryCollector::complete() const { return arrivals_ == arrived_.size(); }

std::optional<FoldedSummary> SummaryCollector::take() {
  if (!complete()) {
    return std::nullopt;
  }
  return std::exchange(picture_, std::nullopt);
}

}  // namespace merganser::adapt
