// Puts a region together again, in a given order.
#pragma once

#include "planner/region/early_grouping.h"
#include "planner/region/region_operators.h"

namespace merganser {

struct TreeOptions {
  std::set<Column> wanted{};               // by what is above the region
  EarlyGrouping* grouping = nullptr;       // says what is wanted instead, if the order aggregates early
  std::map<InputId, double> held_rows{};   // of the inputs that have sent their run-time filters
  std::map<Column, double> held_values{};  // the distinct values of those inputs' keys
  // Both are told of a node of the order once its operator is made. The second may put counters around a grouping.
  std::function<void(std::uint32_t node, OrderedJoin& join)> on_join{};
  std::function<OperatorPtr(std::uint32_t node, OperatorPtr rows, bool is_output)> on_grouping{};
};

// Takes the region's plans and conditions. The joins get the region's ids, in the order in which they will be decided.
[[nodiscard]] JoinedRows build_join_tree(Region& region, const JoinOrder& order, const TreeOptions& options);

// The columns that the region had in the plan. Those that the tree has dropped are NULL.
[[nodiscard]] OperatorPtr original_columns(const Region& region, JoinedRows rows);

}  // namespace merganser
