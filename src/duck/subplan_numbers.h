// Numbers the subtrees of a plan, such that two with the same number have the same rows.
//
// They may differ in which columns they pass up, and in what order. So columns have numbers too, which say where in
// the subtree a column comes from: in a self-join, the two sides' copies of a column get different numbers.
#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "duck/plan_edits.h"

namespace merganser {

struct NumberedSubplan {
  std::size_t number = 0;
  std::vector<std::size_t> columns;  // in the order of the operator's bindings
  std::size_t operator_count = 1;
};

// Has no entry for a subtree that is volatile, depends on what is outside it, or cannot be compared.
using SubplanNumbers = std::unordered_map<const Operator*, NumberedSubplan>;

[[nodiscard]] SubplanNumbers number_subplans(OperatorPtr& plan);

}  // namespace merganser
