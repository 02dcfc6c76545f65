// Plans as text, for EXPLAIN.
#pragma once

#include <string>

#include "stage/step.h"

namespace merganser {

// An indented tree, an operator a line.
[[nodiscard]] std::string describe_plan(Operator& plan);
[[nodiscard]] std::string describe_read(std::uint32_t stage, const HoldRead& read);
// Such as "window" or "recursive cte".
[[nodiscard]] std::string operator_name(const Operator& op);
// Joined by `separator` and cut to a line's length.
[[nodiscard]] std::string describe_expressions(const Expressions& expressions, std::string_view separator = ", ");

}  // namespace merganser
