// Random queries. Each has exactly one right answer, whatever the order in which rows arrive.
#pragma once

#include <string>

#include "fuzz/dice.h"
#include "fuzz/tables.h"
#include "support/answer.h"

namespace merganser::fuzz {

struct Query {
  std::string sql;
  std::string reference_sql;  // the same, but for operators that DuckDB gets wrong
  testing::Order order = testing::Order::kAny;
};

[[nodiscard]] Query random_query(Dice& dice, const Schema& schema);

}  // namespace merganser::fuzz
