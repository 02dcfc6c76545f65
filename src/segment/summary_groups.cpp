#include "segment/summary_groups.h"

#include <algorithm>
#include <cmath>

namespace merganser {
namespace {

constexpr int kMostSegmentsWithoutGroups = 16;
// Those of failed stages are never finished.
constexpr std::size_t kMostUnfinishedGroups = 64;

int summary_group_size(const Transport& transport) {
  return static_cast<int>(std::ceil(std::sqrt(transport.segment_count())));
}

}  // namespace

void send_toward_coordinator(Transport& transport, MemberSummary summary) {
  if (transport.segment_count() <= kMostSegmentsWithoutGroups) {
    return transport.send(
        0, Lane::kControl,
        encode_message(SummaryMessage{.query = summary.query, .summary = std::move(summary.summary)}));
  }
  const int first = transport.segment() - (transport.segment() % summary_group_size(transport));
  transport.send(first, Lane::kControl, encode_message(std::move(summary)));
}

void SummaryGroup::fold(const MemberSummary& member) {
  const int first = transport_.segment();
  const int members = std::min(summary_group_size(transport_), transport_.segment_count() - first);
  std::unique_lock lock(mutex_);
  if (unfinished_.size() > kMostUnfinishedGroups) {
    unfinished_.erase(unfinished_.begin());
  }
  const auto group =
      unfinished_.try_emplace({member.query, member.command}, member.query, member.stage, members, first);
  group.first->second.accept(member.summary);
  if (!group.first->second.complete()) {
    return;
  }
  const std::optional<adapt::FoldedSummary> folded = unfinished_.extract(group.first).mapped().take();
  lock.unlock();
  if (folded) {
    SummaryMessage message{.query = member.query, .summary = adapt::encode(folded->total)};
    std::ranges::transform(folded->segments, std::back_inserter(message.members), adapt::encode);
    transport_.send(0, Lane::kControl, encode_message(std::move(message)));
  }
}

}  // namespace merganser
