// Any of DuckDB's join operators, taken apart into keys, a residual and outputs.
// DuckDB's left child is the probe side and its right child the build side.
#pragma once

#include "stage/expressions.h"

namespace merganser {

enum class JoinKernel : std::uint8_t {
  kHash,
  kNestedLoop,
  kGroupedMark,  // a correlated IN: the keys are the correlation, and the residual is the comparison
  // DuckDB runs these on each segment, after our motions.
  kRange,
  kAsof,
  kOtherMark
};

struct KeyExpressions {
  ExpressionPtr probe;
  ExpressionPtr build;
  bool null_safe = false;
};

struct JoinParts {
  JoinType type = JoinType::kInner;
  JoinKernel kernel = JoinKernel::kHash;
  std::vector<KeyExpressions> keys;
  ExpressionPtr residual;  // over the probe columns, then the build columns
  std::vector<JoinOutput> outputs;
  std::string condition;  // as text

  [[nodiscard]] bool runs_in_duckdb() const { return kernel >= JoinKernel::kRange; }
  [[nodiscard]] bool is_volatile() const;
};

// Leaves the operator as it was.
[[nodiscard]] JoinParts take_apart(const Operator& join);
[[nodiscard]] std::string_view name(JoinKernel kernel);

}  // namespace merganser
