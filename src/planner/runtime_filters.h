// Makes run-time filters from held rows. All segments contribute, or there is no filter.
#pragma once

#include "planner/stages.h"

namespace merganser {

// One key column of a hold.
struct FilterSource {
  KeySpec key;
  adapt::ColumnBounds bounds;
  std::uint64_t key_count;  // its distinct values, or more
  bool is_whole_table;      // nothing has thinned it, so it likely has every key
  double rows_to_filter;    // estimated
};

// Returns one filter for each source, or null where a filter would not pay.
[[nodiscard]] std::vector<std::shared_ptr<const KeyFilterSpec>> make_filters(Stages& stages, const StageOutput& held,
                                                                             std::span<const FilterSource> sources);

// Holds rows of one column, and makes a filter of their values.
// Returns null if that would not pay, or if a summary was lost.
[[nodiscard]] std::shared_ptr<const KeyFilterSpec> filter_of_values(Stages& stages, Fragment values, bool keeps_nulls,
                                                                    double rows_to_filter, const std::string& purpose);

}  // namespace merganser
