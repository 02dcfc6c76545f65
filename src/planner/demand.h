// What the operators above want of an operator's output: which columns, and which run-time filters.
// Filters pass only through the operators listed here. docs/correctness.md says why those are safe.
#pragma once

#include "planner/join/join_parts.h"
#include "stage/fragment.h"

namespace merganser {

// Only the first `count` rows by this order are wanted.
struct FirstRows {
  std::vector<duckdb::BoundOrderByNode> orders;
  idx_t count = 0;
};

struct Demand {
  std::vector<bool> columns{};  // empty for all
  std::vector<PushedFilter> filters{};
  bool is_grouped = false;  // the rows stream into a GROUP BY
  // The next grouping, window or join will move the rows, unless those that agree on these columns are together.
  std::vector<Column> together_by{};
  std::shared_ptr<const FirstRows> first_rows{};

  [[nodiscard]] bool wants(Column column) const { return columns.empty() || columns[column]; }
};

// Moves the filters whose column has a source out of `filters`, and returns them on that source.
[[nodiscard]] std::vector<PushedFilter> take_filters(std::vector<PushedFilter>& filters, const ColumnSources& sources);

// For an operator with one child: its demand on that child. Filters that cannot pass stay in `demand`.
[[nodiscard]] Demand demand_on_child(Operator& op, Demand& demand);

struct JoinFilters {
  std::vector<PushedFilter> probe;
  std::vector<PushedFilter> build;
};

// Moves the filters on a join's output that can pass it out of `filters`, and returns them on its sides' columns.
[[nodiscard]] JoinFilters pass_through_join(const JoinParts& parts, std::vector<PushedFilter>& filters);

// The groups that every grouping set has.
[[nodiscard]] std::vector<Column> common_groups(const duckdb::LogicalAggregate& aggregate);
// The expressions that every window function is partitioned by.
[[nodiscard]] Expressions common_partitions(const Expressions& windows);

}  // namespace merganser
