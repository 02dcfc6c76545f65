// A region: connected inner joins, and the left, semi, anti and mark joins that hang on them, lifted out of a plan so
// that they can be put together again in any order. docs/correctness.md says which orders are right.
#pragma once

#include <set>

#include "adapt/join_graph.h"
#include "stage/expressions.h"

namespace merganser {

using adapt::InputId;
using adapt::InputSet;
using adapt::JoinOrder;

// In a region, a Column is a place in Region::columns, and so are the columns of its expressions.
struct RegionColumn {
  LogicalType type{};
  InputId input = 0;
  std::string name{};
  std::optional<WordRange> bounds{};  // of a plain integer, once its input is measured
};

struct RegionInput {
  OperatorPtr plan{};             // a projection, until the input is planned
  std::vector<Column> columns{};  // of the plan

  // Any type but kInner makes the input an attachment: the right side of a join of that type.
  JoinType type = JoinType::kInner;
  InputSet needs{};  // the inputs that must be joined before an attachment is
  ExpressionPtr residual{};
  std::optional<Column> mark{};

  [[nodiscard]] bool is_attachment() const { return type != JoinType::kInner; }
};

// Columns that must be equal. A null-safe key has two, and so has an attachment's, whose own column is the second.
struct RegionKey {
  std::vector<Column> members{};
  bool null_safe = false;
  std::optional<InputId> attachment{};
};

struct RegionCondition {
  ExpressionPtr test{};
  InputSet needs{};
  bool can_fail = false;
  std::size_t origin = 0;  // the same for the terms of one join or filter, which the plan tests in any order
};

struct Region {
  std::vector<RegionColumn> columns{};
  std::vector<RegionInput> inputs{};
  std::vector<RegionKey> keys{};
  std::vector<RegionCondition> conditions{};  // from the bottom of the plan up
  std::vector<Column> outputs{};
  JoinOrder planned{};
  std::vector<JoinId> joins{};  // one fewer than the inputs

  Column add_column(const LogicalType& type, InputId input);
  [[nodiscard]] ExpressionPtr reference(Column column) const;
  [[nodiscard]] InputSet inputs_read_by(const Expression& expression) const;
  // The place of a column among its input's.
  [[nodiscard]] Column position_of(Column column) const;
  // Leaves each input with the columns that are `wanted`, or that a key or a condition reads.
  void narrow_inputs(std::set<Column> wanted);
  // Until something is measured, each input has its planned rows, and each key is unique.
  [[nodiscard]] adapt::JoinGraph graph() const;
};

void add_columns_of(const Expression& expression, std::set<Column>& columns);
// Puts `op` on `child`, and gives it the child's estimate.
[[nodiscard]] OperatorPtr on_top(OperatorPtr op, Types types, OperatorPtr child);
[[nodiscard]] OperatorPtr projection_of(OperatorPtr child, Expressions columns);
void set_estimate(Operator& op, double rows);

}  // namespace merganser
