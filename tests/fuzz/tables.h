// Random tables. Each has a unique `id`, integer keys `a` and `b`, and a key `k` of the round's type.
#pragma once

#include <string>
#include <vector>

#include "fuzz/dice.h"
#include "fuzz/key_types.h"
#include "support/reference.h"

namespace merganser::fuzz {

struct Table {
  testing::TableSpec spec;
  int rows = 0;
  std::string distributed_by{};  // if not empty, queries read a copy that is distributed by these columns

  [[nodiscard]] std::string name() const { return distributed_by.empty() ? spec.name : "hashed_" + spec.name; }
};

struct Schema {
  const KeyType* key = nullptr;
  std::vector<Table> tables;  // the first is never empty
};

[[nodiscard]] Schema random_schema(Dice& dice);

}  // namespace merganser::fuzz
