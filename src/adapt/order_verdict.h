// What a rule on the order of a region's joins takes, and what it returns.
#pragma once

#include <string>

#include "adapt/cluster.h"
#include "adapt/join_graph.h"
#include "adapt/policy.h"

namespace merganser::adapt {

struct OrderEvidence {
  JoinGraph graph{};
  Cluster cluster{};
};

struct OrderVerdict {
  JoinOrder order{};  // with its estimated rows
  double ms = 0;
  bool changed = false;
  std::string reason{};
};

}  // namespace merganser::adapt
