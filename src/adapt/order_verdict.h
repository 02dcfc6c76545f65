// The input and the result of a rule that orders a region's joins.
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
  JoinOrder order{};  // includes the estimated row counts
  double ms = 0;
  bool changed = false;
  std::string reason{};
};

}  // namespace merganser::adapt
