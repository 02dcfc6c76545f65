// Lets a grouping use the table of the join below it, where each group is one row of that table.
//
// In  SELECT c.id, c.name, sum(amount) FROM orders JOIN customers c ON customer = c.id GROUP BY ALL,  the join then
// yields each match's row number in place of c.id and c.name. The grouping indexes its states by that number, and reads
// the id and the name from the table once for each group. docs/correctness.md says when that is right.
#pragma once

#include "exec/join/build_side.h"
#include "segment/stage_operators.h"
#include "stage/expressions.h"

namespace merganser {

class SharedTable {
 public:
  // Returns nothing unless only projections lie between the aggregate and an inner join, and the groups are the join's
  // keys and perhaps further build columns.
  [[nodiscard]] static std::optional<SharedTable> find(duckdb::LogicalAggregate& aggregate);

  [[nodiscard]] LogicalStep& join() const { return *join_; }
  // Has the table keep the groups' columns. Call this before the table is built.
  void keep_group_columns(JoinShape& shape) const;
  // Rewrites the join and the aggregate, if the table is whole and its keys are unique. Returns whether it did.
  bool group_by_table_row(BuildSide& build);
  // Turns the rewritten aggregate's rows into those of the original.
  [[nodiscard]] ChunkOperator::Transform fetching_groups(const JoinTable& table) const;

 private:
  explicit SharedTable(duckdb::LogicalAggregate& aggregate) : aggregate_(&aggregate) {}

  // Follows a column of the aggregate's input down to the join's output, if no projection computes it.
  [[nodiscard]] std::optional<Column> join_output_of(const Expression& expression) const;
  [[nodiscard]] std::set<Column> outputs_that_calls_need() const;

  duckdb::LogicalAggregate* aggregate_;
  std::vector<Operator*> projections_;  // from the top down
  LogicalStep* join_ = nullptr;
  std::vector<Column> group_columns_;  // each group's column of the build side
};

}  // namespace merganser
