// Rule: groups by an input's key alone, and fetches the input's other grouping columns afterwards.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "adapt/cluster.h"
#include "adapt/policy.h"

namespace merganser::adapt {

inline constexpr std::string_view kGroupByKey = "group_by_key";

// A grouping whose columns include a key of a held input, and other columns of that input.
struct KeyGrouping {
  double input_rows = 0;
  double fetched_bytes = 0;  // of the other columns, in one row
  double grouped_rows = 0;   // those that reach the grouping
  std::optional<double>
      first_rows{};  // set if only so many groups are wanted, by an order that needs no fetched column
};

struct KeyGroupingVerdict {
  bool pays = false;  // if the key then proves to be unique
  std::string reason{};
};

[[nodiscard]] KeyGroupingVerdict group_by_key(const Policy& policy, const KeyGrouping& grouping,
                                              const Cluster& cluster);

}  // namespace merganser::adapt
