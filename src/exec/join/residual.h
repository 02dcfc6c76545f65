// Tests the residual, which is the part of a join's condition that is not its keys. Each thread has its own Residual.
// For a join with no key, this class is also the nested loop, which tests one row of one side, as a constant, against a
// batch of the other side.
#pragma once

#include "duckdb/execution/expression_executor.hpp"
#include "exec/join/join_table.h"
#include "exec/join/pairs.h"

namespace merganser {

class Residual {
 public:
  Residual(duckdb::ClientContext& client, const JoinShape& shape);

  void start(const JoinTable& table, DataChunk& probe);
  // Drops the pairs that fail the condition.
  void filter(Pairs& pairs);

  // Runs one step of the nested loop, and yields the pairs that pass. There may be none.
  void next_pairs(Pairs& pairs);
  [[nodiscard]] bool exhausted() const { return build_row_ >= table_->row_count(); }
  // Returns how many pairs were tested since the last call.
  [[nodiscard]] std::uint64_t take_pairs_tested() { return std::exchange(pairs_tested_, 0); }

 private:
  void gather_build(const std::uint32_t* rows, idx_t count);
  // Writes the positions that pass the condition to `passed`, and returns how many there are.
  idx_t select(idx_t count, std::uint32_t* passed);
  void test_one_build_row(Pairs& pairs);
  void test_one_probe_row(Pairs& pairs);

  const JoinShape& shape_;
  duckdb::ExpressionExecutor executor_;
  DataChunk both_sides_;  // only the columns that the condition reads are filled
  DataChunk gathered_;
  const JoinTable* table_ = nullptr;
  DataChunk* probe_ = nullptr;
  std::uint32_t build_row_ = 0;
  std::uint32_t probe_row_ = 0;
  std::uint64_t pairs_tested_ = 0;
};

}  // namespace merganser
