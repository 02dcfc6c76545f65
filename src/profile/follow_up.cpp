#include "profile/follow_up.h"

#include <algorithm>
#include <functional>

namespace merganser {
namespace {

template <class T>
void fold_by_segment(const std::vector<T>& from, std::vector<T>& into, const auto& fold) {
  into.resize(std::max(into.size(), from.size()));
  std::ranges::transform(from, into, into.begin(), fold);
}

}  // namespace

void add_follow_up(const Profile& query, const std::string& purpose, Profile& statement) {
  statement.bytes_moved += query.bytes_moved;
  statement.feedback_bytes += query.feedback_bytes;
  statement.spilled_bytes += query.spilled_bytes;
  fold_by_segment(query.cpu_seconds, statement.cpu_seconds, std::plus());
  fold_by_segment(query.peak_memory_bytes, statement.peak_memory_bytes, std::ranges::max);
  if (query.stages.empty()) {
    return;
  }
  StageProfile stage = query.stages.back();
  stage.number = static_cast<std::uint32_t>(statement.stages.size() + 1);
  stage.purpose = purpose;
  stage.plan = "A query of its own";
  stage.seconds += stage.start_seconds;
  stage.start_seconds =
      statement.stages.empty() ? 0 : statement.stages.back().start_seconds + statement.stages.back().seconds;
  stage.cpu_seconds = query.cpu_seconds;
  statement.stages.push_back(std::move(stage));
}

}  // namespace merganser
