#include "adapt/summary_collector.h"

#include <algorithm>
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

SummaryCollector::SummaryCollector(std::uint64_t query, std::uint32_t stage, int segment_count, int first_segment)
    : query_(query),
      stage_(stage),
      first_segment_(static_cast<std::uint32_t>(first_segment)),
      arrived_(static_cast<std::size_t>(segment_count)),
      picture_(std::in_place) {
  picture_->segments.resize(arrived_.size());
}

SummaryCollector::Receipt SummaryCollector::accept(ByteSpan message, std::span<const Bytes> members) {
  try {
    Summary summary = decode_summary(message);
    if (summary.query != query_ || summary.stage != stage_) {
      return Receipt::kStale;
    }
    std::vector<Summary> kept(members.size());
    std::ranges::transform(members, kept.begin(), decode_summary);
    if (members.empty()) {
      kept.push_back(part_kept_per_segment(summary));
    }
    for (const Summary& member : kept) {
      if (member.segment - first_segment_ >= arrived_.size()) {
        return Receipt::kDamaged;
      }
      if (arrived_[member.segment - first_segment_]) {
        return Receipt::kDuplicate;
      }
    }
    include(std::move(summary), std::move(kept));
    return Receipt::kAccepted;
  } catch (const DecodeError&) {
    return Receipt::kDamaged;
  }
}

void SummaryCollector::include(Summary summary, std::vector<Summary> kept) {
  const bool is_first = arrivals_ == 0;
  for (const Summary& member : kept) {
    arrivals_ += arrived_[member.segment - first_segment_] ? 0 : 1;
    arrived_[member.segment - first_segment_] = true;
  }
  // A fold that throws is left half done. So the folded summary is taken out, and is put back only if the fold
  // succeeds.
  std::optional<FoldedSummary> picture = std::exchange(picture_, std::nullopt);
  if (!picture) {
    return;
  }
  for (Summary& member : kept) {
    const std::size_t place = member.segment - first_segment_;
    picture->segments[place] = std::move(member);
  }
  if (is_first) {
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
