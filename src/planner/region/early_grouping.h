// The GROUP BY or DISTINCT above a region, split so that part of its work can be done before the joins.
// docs/correctness.md says why the result is the same.
#pragma once

#include "planner/region/joined_rows.h"
#include "planner/region/measure.h"

namespace merganser {

// Copies expressions that read the child of `top`, and rewrites them to read the region's columns. Only projections may
// lie between `top` and the hole that the region was lifted from.
[[nodiscard]] Expressions over_region(const Expressions& originals, const Operator& top, const Region& region);

class EarlyGrouping {
 public:
  // `top` is an aggregate or a DISTINCT, and only projections lie between it and the hole that the region
  // was lifted from. Returns nothing if an aggregate must see every row.
  static std::optional<EarlyGrouping> of(duckdb::ClientContext& client, Region& region, const Operator& top);

  // The columns that must reach the grouping as they are.
  [[nodiscard]] const std::set<Column>& kept_columns() const { return kept_; }
  // Adds what the grouping wants of each input, but for how many values its kept columns have.
  void describe(adapt::JoinGraph& graph) const;

  // While the tree is built: the columns that the grouping has yet to read.
  [[nodiscard]] std::set<Column> needed_columns() const;
  // Leaves one row for each value of the kept columns and of `keys`.
  void group(JoinedRows& rows, std::set<Column> keys, double estimated_groups);
  // For an aggregate: the operators that yield its columns from the whole tree.
  [[nodiscard]] OperatorPtr finish(OperatorPtr aggregate, JoinedRows rows);

 private:
  EarlyGrouping(duckdb::ClientContext& client, Region& region) : client_(&client), region_(&region) {}

  [[nodiscard]] bool counts_rows() const;
  [[nodiscard]] std::vector<Column> counts_in(const JoinedRows& rows) const;

  duckdb::ClientContext* client_;
  Region* region_;
  Expressions groups_;  // these and the calls read the region's columns
  Expressions calls_;
  std::vector<std::vector<Measure>> measures_;  // by call
  std::set<Column> kept_;
  std::vector<Column> counts_;  // how many rows a row stands for, from each grouping that no later one has taken in
};

}  // namespace merganser
