// Orders the rows of each key of a join's table, so that a probe row need not be tested against all of them.
// A join with no key counts as having one. The index only rules pairs out, and the residual still tests the rest.
//
// Suppose that a key has the intervals [1, 9], [2, 3], [4, 5] and [7, 8], and that a probe row asks which hold 5. A
// binary search among the lower ends leaves the first three. A tree of the greatest upper ends then passes over [2, 3].
#pragma once

#include <memory>
#include <vector>

#include "exec/hold/block.h"
#include "exec/hold/memory.h"

namespace merganser {

class JoinTable;
struct JoinContext;
struct JoinShape;

// The table's rows in the order of one branch. A key has the same *positions* here as it has rows in the table.
struct BranchOrder {
  static constexpr std::uint32_t kFanOut = 8;

  std::vector<std::uint32_t> rows;       // by position
  std::vector<std::int64_t> words;       // by position, and ascending within each key
  std::vector<std::uint32_t> positions;  // by row, if a later branch must avoid this one's pairs
  // Level 0 has each position's reach, inverted where a small value is wanted. An entry of a higher level is the
  // greatest of kFanOut entries below.
  std::vector<std::vector<std::int64_t>> reach;
  // For joins that only flag build rows: the rows from a position up to this one are flagged. Any thread may write it.
  mutable std::vector<std::uint32_t> flagged_until;

  // Each returns the first such position of `range`, or one that is not below the range's end.
  [[nodiscard]] std::uint32_t first_reaching(RowRange range, std::int64_t wanted) const;
  [[nodiscard]] std::uint32_t first_unflagged(RowRange range, const JoinTable& table) const;
};

struct ResidualIndex {
  Reservation reservation;
  std::vector<BranchOrder> branches;
};

// Returns null if the keys have few rows each, if a term fails for some row, or if the memory is not free.
[[nodiscard]] std::unique_ptr<const ResidualIndex> index_residual(const JoinContext& context, const JoinShape& shape,
                                                                  const JoinTable& table, std::size_t tasks);

}  // namespace merganser
