// Random filters, join conditions, orders and select lists.
#pragma once

#include <string>

#include "fuzz/dice.h"
#include "fuzz/key_types.h"

namespace merganser::fuzz {

struct Condition {
  std::string sql;  // on the aliases l and r
  double selectivity = 1;
};

struct Clauses {
  // Ties under it are rows that are shown alike.
  [[nodiscard]] std::string total_order() const;
  // `alias` ends in a dot, or is empty.
  [[nodiscard]] std::string predicate(const std::string& alias) const;
  [[nodiscard]] Condition condition() const;
  [[nodiscard]] std::string inequality() const;
  // The four columns of a join of l and r.
  [[nodiscard]] std::string joined_columns() const;

  Dice& dice;
  const KeyType& key;
};

}  // namespace merganser::fuzz
