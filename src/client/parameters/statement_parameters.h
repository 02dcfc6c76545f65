// The parameters of one statement. Each use of a parameter is bound either as a typed value or as a literal.
//
// In `text_column < ?`, a date must be compared as text. As a typed date, DuckDB would refuse `<`, and for `=` it would
// cast the column and fail on the first row that is not a date. In `date_column + ?`, an integer must be a literal,
// because its typed value is a BIGINT, and only an INTEGER can be added to a date.
//
// So each use of a parameter keeps its type, unless the statement then fails to bind, or casts more text than it would
// with the literal.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "client/parameters/parameter_values.h"
#include "duckdb/common/case_insensitive_map.hpp"
#include "duckdb/parser/statement/execute_statement.hpp"
#include "duckdb/planner/expression/bound_parameter_data.hpp"

namespace merganser {

using Parameters = duckdb::case_insensitive_map_t<duckdb::BoundParameterData>;

// Runs `action` in a transaction. An error is rethrown only afterwards, so that it does not abort the user's
// transaction.
void run_harmlessly(duckdb::ClientContext& context, const std::function<void()>& action);

class StatementParameters {
 public:
  StatementParameters() = default;
  // Positional parameters are named "1", "2" and so on.
  StatementParameters(const NamedParameters& given, duckdb::ClientContext& context);
  // `evaluate` runs in a transaction, which its errors leave alone.
  using Values = std::map<std::string, duckdb::Value>;
  StatementParameters(const std::function<Values()>& evaluate, duckdb::ClientContext& context);
  // The arguments of an EXECUTE.
  StatementParameters(const duckdb::ExecuteStatement& execute, duckdb::ClientContext& context);

  // Throws SqlError unless these are exactly the parameters that `statement` takes.
  void check(const duckdb::SQLStatement& statement) const;
  // Returns the values to run `statement` with. If the statement needs one parameter both typed and as a literal, the
  // literal's uses are renamed in `statement`.
  [[nodiscard]] Parameters fit_to(duckdb::SQLStatement& statement, duckdb::ClientContext& context) const;

 private:
  duckdb::case_insensitive_map_t<ParameterValue> values_;
};

}  // namespace merganser
