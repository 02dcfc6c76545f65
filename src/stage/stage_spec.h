// A stage as a value. It is all that the planner tells an executor, and it refers to nothing of the planner's.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/file_share.h"
#include "protocol/messages.h"

namespace merganser {

struct ScanTotals {
  std::uint64_t files_read = 0;
  std::uint64_t files_skipped = 0;
  std::vector<std::uint64_t> rows_per_segment{};
};

struct StageSpec {
  HoldId number = 0;          // from 1, in the order of running; it also names the hold that the stage fills
  std::string purpose{};      // such as "build side of join 2"
  std::string description{};  // the operators as an indented tree

  Bytes operators{};                                            // serialised
  std::vector<HoldRead> inputs{};                               // the holds that the operators read, with their motions
  std::vector<std::shared_ptr<const KeyFilterSpec>> filters{};  // the run-time filters that the operators apply
  std::vector<StageShare> shares{};                             // by segment; empty if no file is read
  ScanTotals scanned{};
  HoldSpec hold{};
  // A join whose copied rows get their outcomes in a second pass, once every segment's matches are known.
  std::optional<JoinId> join_to_settle{};

  bool wants_summary = false;
  bool is_sample = false;  // its operators will run again, so only then do its joins and filters count
  double estimated_rows = 0;
};

}  // namespace merganser
