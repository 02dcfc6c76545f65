// Describes a grouping that our table can run: equal keys have identical bytes, and no aggregate is DISTINCT. The
// states and their callbacks are DuckDB's, so the results and the overflow errors are also DuckDB's.
//
// Each group is one row of the table, with this layout:
//   hash | states | keys | a byte for each key that is 1 for NULL
#pragma once

#include <vector>

#include "duckdb/planner/expression/bound_aggregate_expression.hpp"
#include "exec/keys/key_batch.h"
#include "protocol/key_filter_spec.h"

namespace merganser {

struct GroupShape {
  // How much a state takes from the heap, beside what it takes from the table's arena.
  enum class Growth : std::uint8_t { kNone, kOneValue, kEveryValue };
  struct Call {
    duckdb::unique_ptr<duckdb::BoundAggregateExpression> aggregate;
    Growth growth = Growth::kNone;
    // GroupShape's constructor fills in the fields below.
    std::size_t first_argument = 0;       // an input column; the input has the keys, then each call's arguments
    std::optional<std::size_t> filter{};  // the FILTER condition's column, which follows the call's arguments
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
  // Plain states hold no pointer, and can be copied as bytes. Other states stay in the table that created them.
  bool has_plain_states;
  std::vector<std::uint8_t> fresh_states;  // a new group's states; empty unless the states are plain
  // The columns of a group on its way from one table to another. The keys come first. Plain states follow as 64-bit
  // words. If the states are not plain, the address of the group's row follows instead.
  Types partial_types;
  // Set if the states are plain, and the one key is a signed integer that is expected within these bounds.
  std::optional<WordRange> dense_key_bounds;
};

}  // namespace merganser
