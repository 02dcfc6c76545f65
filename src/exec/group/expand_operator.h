// Turns grouping sets into one plain grouping, by repeating each row for each set.
//
// Under ROLLUP (a, b) the row (a, b, x) becomes (a, b, 0, x), (a, NULL, 1, x) and (NULL, NULL, 2, x), and the number
// is one more key. DuckDB would give each set a hash table of its own in each thread, and a CUBE has hundreds.

#pragma once

#include <optional>

#include "duckdb/execution/physical_operator.hpp"
#include "exec/keys/vectors.h"

namespace merganser {

// Describes one grouping set, with an entry for each key of the output. An entry is a constant, or is absent where the
// input's key passes through.
using SetKeys = std::vector<std::optional<duckdb::Value>>;

class ExpandOperator : public duckdb::PhysicalOperator {
 public:
  // The input starts with `input_keys` keys, which are also the output's first keys. The input's other columns follow
  // the output's keys.
  ExpandOperator(duckdb::PhysicalPlan& plan, Types output_types, std::vector<SetKeys> sets, std::size_t input_keys,
                 PhysicalOperator& input);

  [[nodiscard]] std::string GetName() const override { return "MERGANSER_EXPAND"; }
  [[nodiscard]] bool ParallelOperator() const override { return true; }
  duckdb::unique_ptr<duckdb::OperatorState> GetOperatorState(duckdb::ExecutionContext& context) const override;
  duckdb::OperatorResultType Execute(duckdb::ExecutionContext& context, DataChunk& in, DataChunk& out,
                                     duckdb::GlobalOperatorState& shared, duckdb::OperatorState& own) const override;

 private:
  std::vector<SetKeys> sets_;
  std::size_t input_keys_;
};

}  // namespace merganser
