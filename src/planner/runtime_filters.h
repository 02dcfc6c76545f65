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

// One for each source; null where a filter would not pay.
[[nodiscard]] std::vector<std::shared_ptr<const KeyFilterSpec>> make_filters(StageRunner& runner, const StageOutput& held,
                                                                             std::span<const FilterSource> sources);

// Holds rows of one column, and makes a filter of their values. Null if that would not pay, or a summary was lost.
[[nodiscard]] std::shared_ptr<const KeyFilterSpec> filter_of_values(StageRunner& runner, Fragment values,
                                                                    bool keeps_nulls, double rows_to_filter,
                                                                    const std::string& purpose);

}  // namespace merganser
