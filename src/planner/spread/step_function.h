// Expressions that choose among others by where a value lies. They carry what the coordinator has learnt to the rows.
#pragma once

#include <span>

#include "stage/expressions.h"

namespace merganser {

struct Stair {
  duckdb::Value from;  // ignored for the first stair
  ExpressionPtr result;
};

// Gives the result of the last stair whose `from` is not above `value`. The stairs ascend, and there is at least one.
// It is a balanced tree of CASEs, so a row takes few comparisons.
[[nodiscard]] ExpressionPtr step_function(const Expression& value, std::span<Stair> stairs);

}  // namespace merganser
