// Finds a statement's columns and the types of its parameters, without running it.
#pragma once

#include <map>

#include "client/session.h"
#include "client/sql/tokens.h"

namespace merganser {

struct StatementShape {
  // Those that binding has reached, each with the type that it is cast to. UNKNOWN stands for a type that the statement
  // does not imply.
  std::map<std::string, duckdb::LogicalType> parameters{};
  bool is_bound = true;                                 // false if binding stopped for want of a parameter's type
  duckdb::child_list_t<duckdb::LogicalType> columns{};  // none, unless the statement returns rows
};

// Call this within a statement of the session.
[[nodiscard]] StatementShape describe_statement(const StatementText& statement, Session& session);

}  // namespace merganser
