// Takes a region out of a plan whose columns are positions.
#pragma once

#include "planner/region/region.h"

namespace merganser {

struct RegionSize {
  std::size_t inputs = 1;  // 1 where no region starts
  bool has_key = false;
};

// Of the region that starts at this operator.
[[nodiscard]] RegionSize region_size(const Operator& root);

// The region's outputs are the columns of `root`.
[[nodiscard]] Region lift_region(OperatorPtr root, const std::function<JoinId(const Operator&)>& id_of);

}  // namespace merganser
