// Part of a region that has been put together again.
#pragma once

#include <map>

#include "planner/region/region.h"

namespace merganser {

struct JoinedRows {
  OperatorPtr plan{};
  std::vector<Column> columns{};  // the region's columns that the plan yields
  InputSet inputs{};
  // By key, for those that are not finished: its members here, or just one of them once they are known to be equal.
  std::map<std::size_t, std::vector<Column>> keys{};

  [[nodiscard]] bool has(Column column) const { return std::ranges::count(columns, column) != 0; }
  [[nodiscard]] Column position_of(Column column) const {
    if (!has(column)) {
      throw duckdb::InternalException("A join order has lost a column");
    }
    return std::ranges::find(columns, column) - columns.begin();
  }
  // An expression over the region's columns, rewritten to read the plan.
  [[nodiscard]] ExpressionPtr bound(ExpressionPtr expression) const {
    renumber_columns(expression, [&](Column column) { return position_of(column); });
    return expression;
  }
};

}  // namespace merganser
