#include "exec/group/full_table.h"

#include <limits>

namespace merganser {
namespace {

// A table that took fewer rows than this for each group is not worth its cache misses.
constexpr double kPoorReduction = 6;
// A table that took fewer than this is not worth filling at all.
constexpr double kNoReduction = 1.5;
// A table grows if it is then likely to hold every group, and there have been so many rows for each.
constexpr double kRowsPerGroupToGrow = 3;
// Passing a string through a hold costs more than a cache miss, so such keys get every chance to come back.
constexpr std::uint64_t kStringTableBytes = 8 * kTableBytes;

// Estimates how many groups there are in all, from how much rarer new groups have become. If a table has met a tenth of
// all groups, a row is 10% less likely to begin a new one than it was at first.
double estimate_all_groups(Filling half, Filling full) {
  if (half.groups == 0 || full.groups <= half.groups) {
    return full.groups;
  }
  const double early_rate = half.groups / half.rows;
  const double late_rate = (full.groups - half.groups) / (full.rows - half.rows);
  if (late_rate >= early_rate) {
    return std::numeric_limits<double>::infinity();
  }
  // The rate falls in a line. Each of the two is that at the middle of its stretch.
  return (half.groups / 2) + (early_rate / (early_rate - late_rate) * full.groups / 2);
}

bool is_worth_growing(const FullTable& table, bool may_pass) {
  if (table.limit < kTableBytes || 2 * table.limit > table.largest_limit) {
    return false;
  }
  if (table.has_string_keys && !may_pass && table.limit < kStringTableBytes) {
    return true;
  }
  const double all_groups = estimate_all_groups(table.half_full, table.now);
  const double bytes_of_all = static_cast<double>(table.bytes) * all_groups / table.now.groups;
  const bool keys_come_back =
      table.has_string_keys || static_cast<double>(table.rows_met) >= kRowsPerGroupToGrow * all_groups;
  return bytes_of_all <= static_cast<double>(table.largest_limit) && (keys_come_back || !may_pass);
}

}  // namespace

TableStep next_step(const FullTable& table) {
  const double reduction = table.now.rows / table.now.groups;
  const bool may_pass = reduction < kNoReduction && !table.must_meet_every_row && table.limit <= kTableBytes;
  if (is_worth_growing(table, may_pass)) {
    return TableStep::kGrow;
  }
  if (may_pass) {
    return TableStep::kPass;
  }
  return reduction < kPoorReduction && table.limit > table.cache_bytes ? TableStep::kShrink : TableStep::kEmpty;
}

}  // namespace merganser
