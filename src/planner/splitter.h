// Finds the parts of an optimised plan that the segments can run.
//
// A part is a subtree that refers to no CTE or outer query outside itself. Whatever lies under it and only the
// coordinator can run, such as a table in its memory, becomes an input: the coordinator runs that first and holds the
// rows. An input may have distributed parts of its own.
#pragma once

#include "stage/fragment.h"

namespace merganser {

// Stands for rows that are held: an input, a CTE, or the outer side of a decorrelated subquery.
class LogicalHeldRows : public duckdb::LogicalExtensionOperator {
 public:
  // It takes the columns and the estimate of the operator that it replaces.
  LogicalHeldRows(Operator& replaced, std::string shown_as, StageOutputPtr rows = nullptr);
  static LogicalHeldRows* from(Operator& op) { return dynamic_cast<LogicalHeldRows*>(&op); }

  duckdb::PhysicalOperator& CreatePlan(duckdb::ClientContext& client,
                                       duckdb::PhysicalPlanGenerator& generator) override;
  duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override { return bindings_; }

  StageOutputPtr output;
  std::string name;  // for the profile

 protected:
  void ResolveTypes() override { types = held_types_; }

 private:
  duckdb::vector<duckdb::ColumnBinding> bindings_;
  Types held_types_;
};

struct DistributedPart {
  OperatorPtr plan;  // with its columns resolved to positions
  duckdb::vector<duckdb::ColumnBinding> bindings;
  std::vector<OperatorPtr> inputs;
  std::vector<LogicalHeldRows*> placeholders;  // in `plan`, one for each input
};

struct SplitOptions {
  bool one_segment = false;  // a plan with no join or aggregate then gains nothing
  bool whole_plan = false;   // its rows are wanted on the segments
  std::function<OperatorPtr(DistributedPart, bool is_whole_plan)> replace;
  // This is told of each operator that the coordinator runs on the rows of a part.
  std::function<void(const Operator&)> stays;
};

void split_plan(duckdb::ClientContext& client, OperatorPtr& plan, const SplitOptions& options);

// Whether the subtree refers to no CTE and no outer query outside itself.
[[nodiscard]] bool is_self_contained(const Operator& op);
[[nodiscard]] bool is_join(const Operator& op);
// Whether any operator of the tree is one that one segment runs faster, or in less memory, than plain DuckDB.
// The tree need not be optimised yet.
[[nodiscard]] bool gains_on_one_segment(const Operator& root);
// Whether the tree works on a scan that the segments can share, and does more than pass its rows on as they come.
[[nodiscard]] bool needs_shared_resources(const Operator& root, bool one_segment);

}  // namespace merganser
