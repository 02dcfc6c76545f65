// What the threads of one join on one segment have counted and matched.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>

#include "exec/join/match_bitmap.h"

namespace merganser {

class JoinRecord {
 public:
  std::atomic<std::uint64_t> build_rows{0};
  std::atomic<std::uint64_t> probe_rows{0};
  std::atomic<std::uint64_t> output_rows{0};
  std::atomic<std::uint64_t> pairs_tested{0};

  void add_table(std::uint64_t bytes, double seconds) {
    const std::scoped_lock lock(mutex_);
    tables_.table_bytes = std::max(tables_.table_bytes, bytes);
    tables_.build_seconds += seconds;
    ++tables_.tables;
  }

  void add_matches(std::span<const RowId> ids) {
    if (ids.empty()) {
      return;
    }
    const std::scoped_lock lock(mutex_);
    for (const RowId id : ids) {
      matches_.set(id);
    }
  }

  // Call counts() and matches() only after the stage has ended.
  [[nodiscard]] JoinCounts counts() const {
    JoinCounts counts = tables_;
    counts.build_rows = build_rows;
    counts.probe_rows = probe_rows;
    counts.output_rows = output_rows;
    counts.pairs_tested = pairs_tested;
    return counts;
  }
  [[nodiscard]] const MatchBitmap& matches() const { return matches_; }

 private:
  std::mutex mutex_;  // guards the members below
  JoinCounts tables_;
  MatchBitmap matches_;
};

}  // namespace merganser
