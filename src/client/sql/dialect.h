// What Merganser's SQL adds to DuckDB's, taken out of a statement's text before DuckDB parses it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/sql/tokens.h"

namespace merganser {

struct PlainSql {
  std::string text;                         // DuckDB's SQL
  std::vector<std::string> distributed_by;  // the columns of the clause that was taken out
  bool is_persistent = false;               // the statement was CREATE PERSISTENT VIEW or MACRO
};

// Takes out DISTRIBUTED BY and PERSISTENT, and quotes the reserved word in SET name = on.
// Throws an SqlError if the clause is malformed.
[[nodiscard]] PlainSql to_plain_sql(std::string_view statement, const std::vector<Token>& tokens);
[[nodiscard]] inline PlainSql to_plain_sql(std::string_view statement) {
  return to_plain_sql(statement, tokenize(statement));
}

}  // namespace merganser
