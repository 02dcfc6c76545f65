#include "planner/spread/step_function.h"

namespace merganser {

ExpressionPtr step_function(const Expression& value, std::span<Stair> stairs) {
  if (stairs.size() == 1) {
    return std::move(stairs[0].result);
  }
  const std::size_t middle = stairs.size() / 2;
  return case_when(compare(duckdb::ExpressionType::COMPARE_LESSTHAN, value.Copy(), constant(stairs[middle].from)),
                   step_function(value, stairs.first(middle)), step_function(value, stairs.subspan(middle)));
}

}  // namespace merganser
