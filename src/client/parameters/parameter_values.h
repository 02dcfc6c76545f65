// From the public form of a parameter to DuckDB's value.
#pragma once

#include <optional>

#include "duckdb/planner/expression/bound_parameter_data.hpp"
#include "merganser/parameter.h"

namespace merganser {

struct ParameterValue {
  duckdb::BoundParameterData typed;
  // The same as a literal, whose type gives way to what it meets: an integer, or the text that it was given with.
  std::optional<duckdb::BoundParameterData> literal;
};

// It needs a transaction, in which to look up types.
[[nodiscard]] ParameterValue evaluate_parameter(const Parameter& parameter, duckdb::ClientContext& context);

}  // namespace merganser
