// CREATE TABLE in the data folder.
#pragma once

#include "client/answer.h"
#include "client/writes/writing.h"
#include "duckdb/parser/statement/create_statement.hpp"

namespace merganser {

[[nodiscard]] Answer create_table(const duckdb::CreateStatement& statement, const std::string& schema,
                                  const std::vector<std::string>& distributed_by, WriteMode mode, Session& session);

}  // namespace merganser
