// The machines that a join runs on, as the cost model sees them.
#pragma once

#include <cstdint>

#include "adapt/cost_constants.h"

namespace merganser::adapt {

struct Cluster {
  int segments = 1;
  int threads = 1;                                      // the threads of one segment
  std::uint64_t table_memory = std::uint64_t{1} << 30;  // the bytes that one segment can give this join's table
  double link_bandwidth = 4e9;                          // bytes a second into or out of one segment
  CostConstants costs{};
};

}  // namespace merganser::adapt
