// Converts a parameter from its public form to DuckDB's value.
#pragma once

#include <optional>

#include "duckdb/planner/expression/bound_parameter_data.hpp"
#include "merganser/parameter.h"

namespace merganser {

struct ParameterValue {
  duckdb::BoundParameterData typed;
  // The same value as a literal, whose type gives way to what it meets. The literal is either an integer, or the text
  // that the parameter was given with.
  std::optional<duckdb::BoundParameterData> literal;
};

[[nodiscard]] ParameterValue parameter_of(const duckdb::Value& typed);
// Needs a transaction, in which to look up types.
[[nodiscard]] ParameterValue evaluate_parameter(const Parameter& parameter, duckdb::ClientContext& context);

}  // namespace merganser
