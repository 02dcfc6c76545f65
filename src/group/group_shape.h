// A grouping that our table can run: keys whose equal values are identical, and aggregates with plain states.
// The states and their callbacks are DuckDB's, so results and overflow errors are too.
//
// A group's row:  hash | states | keys | a byte for each key that is 1 for NULL
#pragma once

#include <vector>

#include "duckdb/planner/expression/bound_aggregate_expression.hpp"
#include "keys/key_batch.h"

namespace merganser {

struct GroupShape {
  struct Call {
    duckdb::unique_ptr<duckdb::BoundAggregateExpression> aggregate;
    std::size_t first_argument = 0;  // in the input, which has the keys and then each call's arguments
    std::uint32_t offset = 0;
  };
  struct Key {
    std::uint32_t offset = 0;
    std::uint32_t width = 0;
    std::uint32_t null_offset = 0;
  };

  GroupShape(Types group_types, std::vector<duckdb::unique_ptr<duckdb::BoundAggregateExpression>> aggregates);

  [[nodiscard]] static bool accepts_key(const LogicalType& type);

  Types key_types;
  std::vector<KeySpec> key_specs;
  std::vector<Key> keys;
  std::vector<Call> calls;
  std::uint32_t stride = 0;
  std::vector<std::uint8_t> fresh_states;
  Types partial_types;  // of a group between tables: its keys, and then its states as words
};

}  // namespace merganser
