// A stage in the making: operators that can stream on every segment, and what is known of their rows.
#pragma once

#include <memory>

#include "stage/expressions.h"
#include "stage/stage_output.h"

namespace merganser {

struct FilterOrigin {
  std::string name;  // such as "join 2" or "customers"
  JoinId join = 0;   // under which the profile lists the filter, if under any
};

// A run-time filter on its way down to the rows that it thins.
struct PushedFilter {
  std::shared_ptr<const FilterOrigin> origin{};
  std::shared_ptr<const KeyFilterSpec> spec{};
  Column column = 0;
};

struct RowBounds {
  std::uint64_t least = 0;
  std::optional<std::uint64_t> most{};

  [[nodiscard]] bool exact() const { return most == least; }
  [[nodiscard]] RowBounds or_fewer() const { return {.least = 0, .most = most}; }
};

// A whole column of a scan that takes run-time filters.
struct ScannedColumn {
  LogicalStep* step;
  Column column;

  [[nodiscard]] ScanStep& scan() const { return std::get<ScanStep>(step->step); }
  [[nodiscard]] const ScanColumnFacts& facts() const { return scan().columns[column]; }
};

// The scan that a column of `rows` comes from, if only projections and filters lie between.
[[nodiscard]] std::optional<ScannedColumn> column_of_scan(Operator& rows, Column column);

struct Fragment {
  OperatorPtr plan{};
  Placement placement{};
  RowBounds count{};
  double estimated_rows = 0;
  std::vector<StageOutputPtr> holds{};                                      // that the plan reads
  std::map<std::uint32_t, std::shared_ptr<const KeyFilterSpec>> filters{};  // by use
  // A join whose copied rows still await their outcomes. Only operators that distribute over a union may go on top.
  std::optional<JoinId> unsettled_join{};

  [[nodiscard]] const Types& types() const { return plan->types; }
  [[nodiscard]] bool is_single() const { return placement.kind == Placement::Kind::kSingle; }
  // Whether rows that agree on `keys` are on one segment.
  [[nodiscard]] bool is_together(const Expressions& keys) const;
  // The same as column_of_scan(), if that scan takes run-time filters on that column.
  [[nodiscard]] std::optional<ScannedColumn> scanned_column(Column column) const;
  // The hold, if the plan does nothing but read all of it in place.
  [[nodiscard]] StageOutputPtr whole_hold() const;

  // Puts `op`, whose types are set, on top. `sources` carries the placement through it.
  void add(OperatorPtr op, const ColumnSources& sources);
  // Does the same for an operator that passes its input's columns on first.
  void add(OperatorPtr op);
  // Does the same for an operator that only drops or reorders rows, and sets its types.
  void add_keeping_types(OperatorPtr op);
  void filter(ExpressionPtr condition);
  void add_step(Step step, std::string label);
  void project(Expressions columns);
  // The columns that hold these expressions' values, appended where they are not plain columns.
  std::vector<Column> append_columns(const Expressions& expressions);
  void keep_first_columns(std::size_t count);
  // Takes over what another fragment's plan needs, and returns that plan.
  OperatorPtr absorb(Fragment other);
  // Makes the plan fit to run on every segment.
  void guard_single();
};

// A fragment that yields no rows.
[[nodiscard]] Fragment empty_fragment(const Types& types);
// The caller sets the placement, unless every route is local.
[[nodiscard]] Fragment read_fragment(const StageOutputPtr& held, ReadStep read);
[[nodiscard]] Fragment read_in_place(const StageOutputPtr& held);
// Segment 0 reads all of the hold, in order.
[[nodiscard]] Fragment read_gathered(const StageOutputPtr& held);
[[nodiscard]] Fragment union_of(std::vector<Fragment> branches);

}  // namespace merganser
