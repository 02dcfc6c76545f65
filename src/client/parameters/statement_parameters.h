// The parameters of one statement, and the choice between each one's typed value and a literal.
//
// A date beside a VARCHAR column must be compared as text: DuckDB would refuse `<`, and for `=` would cast the column
// and fail on the first row that is no date. An integer is a BIGINT, but only an INTEGER can be added to a date. So
// each use of a parameter keeps its type unless the statement then fails to bind, or casts more text than with the
// literal.
#pragma once

#include <string>

#include "client/parameters/parameter_values.h"
#include "duckdb/common/case_insensitive_map.hpp"
#include "duckdb/parser/sql_statement.hpp"
#include "duckdb/planner/expression/bound_parameter_data.hpp"

namespace merganser {

using Parameters = duckdb::case_insensitive_map_t<duckdb::BoundParameterData>;

class StatementParameters {
 public:
  StatementParameters() = default;
  // Those that go by position are named "1", "2" and so on.
  StatementParameters(const NamedParameters& given, duckdb::ClientContext& context);

  // Throws SqlError unless these are the very parameters that `statement` takes.
  void check(const duckdb::SQLStatement& statement) const;
  // The values to run `statement` with. Where it needs one parameter in both forms, the literal's uses are renamed.
  [[nodiscard]] Parameters fit_to(duckdb::SQLStatement& statement, duckdb::ClientContext& context) const;

 private:
  duckdb::case_insensitive_map_t<ParameterValue> values_;
};

}  // namespace merganser
