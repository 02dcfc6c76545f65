// One join as a segment runs it, and what the segment reports of it.
#pragma once

#include <cstdint>
#include <vector>

#include "adapt/join_traits.h"

namespace merganser {

using adapt::JoinType;

struct JoinKeyPair {
  std::uint32_t probe = 0;
  std::uint32_t build = 0;
  bool null_safe = false;

  void fields(auto& io) { io(probe, build, null_safe); }
};

struct JoinOutput {
  enum class From : std::uint8_t {
    kProbe,
    kBuild,
    kMark,
    kNowhere,  // a column that nobody reads is NULL
    kBuildRow  // the matching row's number in the table, for an inner join
  };
  From from = From::kNowhere;
  std::uint32_t column = 0;

  void fields(auto& io) { io(from, column); }
};

struct JoinSpec {
  JoinType type = JoinType::kInner;
  std::vector<JoinKeyPair> keys{};  // none for a nested loop
  std::vector<JoinOutput> outputs{};
  // Some build rows were copied, and the type settles build rows: matches of those go to a bitmap.
  bool folds_matches = false;
  // Facts about the whole build side, for marks.
  bool build_is_empty = false;
  bool build_has_null_key = false;
  bool second_match_is_error = true;  // for single joins
  std::uint32_t passes = 1;           // the least number, for a join with no key
  std::uint64_t unit_bytes = 0;       // the largest table of a join that goes in passes

  void fields(auto& io) {
    io(type, keys, outputs, folds_matches, build_is_empty, build_has_null_key, second_match_is_error, passes,
       unit_bytes);
  }
};

// The words of a match bitmap that are not zero. A row's bit is its RowId.
struct MatchWord {
  std::uint64_t index = 0;
  std::uint64_t bits = 0;

  void fields(auto& io) { io(index, bits); }
};

struct JoinCounts {
  std::uint64_t build_rows = 0;
  std::uint64_t probe_rows = 0;
  std::uint64_t output_rows = 0;
  std::uint64_t pairs_tested = 0;  // by the residual
  std::uint64_t table_bytes = 0;
  std::uint64_t tables = 0;
  double build_seconds = 0;
  bool groups_in_table = false;  // the grouping above the join took the table's rows as its groups

  void fields(auto& io) {
    io(build_rows, probe_rows, output_rows, pairs_tested, table_bytes, tables, build_seconds, groups_in_table);
  }
};

}  // namespace merganser
