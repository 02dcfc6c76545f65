// A grouping that our table can run: its keys' equal values are identical, and no aggregate is DISTINCT.
// The states and their callbacks are DuckDB's, so results and overflow errors are too.
//
// A group's row:  hash | states | keys | a byte for each key that is 1 for NULL
#pragma once

#include <vector>

#include "duckdb/planner/expression/bound_aggregate_expression.hpp"
#include "exec/keys/key_batch.h"

namespace merganser {

struct GroupShape {
  // How much a state takes from the heap, beside what it takes from the table's arena.
  enum class Growth : std::uint8_t { kNone, kOneValue, kEveryValue };
  struct Call {
    duckdb::unique_ptr<duckdb::BoundAggregateExpression> aggregate;
    Growth growth = Growth::kNone;
    // The shape fills in the rest.
    std::size_t first_argument = 0;       // in the input, which has the keys and then each call's arguments
    std::optional<std::size_t> filter{};  // the column of its FILTER condition, which follows its arguments
    std::uint32_t offset = 0;
  };
  struct Key {
    std::uint32_t offset = 0;
    std::uint32_t width = 0;
    std::uint32_t null_offset = 0;
  };

  GroupShape(Types group_types, std::vector<Call> aggregates, bool states_are_plain);

  [[nodiscard]] static bool accepts_key(const LogicalType& type);

  Types key_types;
  std::vector<KeySpec> key_specs;
  std::vector<Key> keys;
  std::vector<Call> calls;
  std::uint32_t stride = 0;
  // Plain states hold no pointer, and can be copied as bytes. Others stay in the table that began them.
  bool has_plain_states;
  std::vector<std::uint8_t> fresh_states;  // empty unless they are plain
  // Of a group between tables: its keys, and then its plain states as words, or else the address of its row.
  Types partial_types;
};

}  // namespace merganser
