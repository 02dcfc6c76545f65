// The terms of a residual by which a ResidualIndex can rule pairs out.
//
// In `p.spot BETWEEN b.low AND b.high AND p.urgent`, the build rows are sorted by `low`, `high` is their *reach*, and
// `p.urgent` is a test of the probe row alone. An OR has one *branch* like that for each of its alternatives.
#pragma once

#include <span>
#include <vector>

#include "duck/plan_edits.h"
#include "exec/keys/key_batch.h"

namespace merganser {

// A probe side's expressions read the probe batch. A build side's read a batch of only the residual's build columns.
struct SideTerms {
  Expressions tests;   // a row that fails one matches nothing
  Expressions keys;    // equal in a pair that matches
  Expressions values;  // compared by size
};

struct IndexBranch {
  // The build rows are sorted by the hash of their keys if there are any, and otherwise by their first value. With
  // `has_reach`, the last value of each side is for the reach. The other probe values limit the sorted value.
  SideTerms probe;
  SideTerms build;
  std::vector<KeySpec> keys;
  std::vector<duckdb::ExpressionType> comparisons;  // for each probe value, as in `build value < probe value`
  bool has_reach = false;

  [[nodiscard]] std::size_t limit_count() const { return comparisons.size() - (has_reach ? 1 : 0); }
};

[[nodiscard]] bool is_upper_limit(duckdb::ExpressionType comparison);

// Returns no branch if no term can rule a pair out. `uses_not_equal` is for joins that yield no pairs, as only those
// gain from skipping the few rows that are equal.
[[nodiscard]] std::vector<IndexBranch> find_index_branches(const Expression& residual, std::size_t probe_columns,
                                                           std::span<const std::uint32_t> build_columns,
                                                           bool uses_not_equal);

}  // namespace merganser
