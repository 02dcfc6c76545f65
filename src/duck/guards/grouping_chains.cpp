// DuckDB's filter pushdown visits everything under an aggregate or a window twice. So its time doubles with each such
// operator in a chain, and it cannot be interrupted. The pushdown stops at a reference to a CTE, so long chains are cut
// into CTEs.
#include <algorithm>

#include "duck/guards/guard_list.h"

namespace merganser {
namespace {

constexpr int kLongestChain = 8;

// Whether the child can refer to something that `op` defines. If so, no part of the child may be moved above `op`.
bool opens_scope(const Operator& op, std::size_t child) {
  return child == 1 && (op.type == OperatorType::LOGICAL_MATERIALIZED_CTE ||
                        op.type == OperatorType::LOGICAL_RECURSIVE_CTE || op.type == OperatorType::LOGICAL_DELIM_JOIN);
}

class ChainCutter {
 public:
  explicit ChainCutter(duckdb::Binder& binder) : binder_(binder) {}

  // Defines the CTEs right above the highest projection. DuckDB prunes a CTE to the columns that are read under its
  // definition, so none of the CTE's columns may pass up through the definition.
  void cut_scope(OperatorPtr& op) {
    if (op->type != OperatorType::LOGICAL_PROJECTION) {
      for (OperatorPtr& child : op->children) {
        cut_scope(child);
      }
      return;
    }
    std::vector<OperatorPtr> ctes;
    cut_below(op->children[0], ctes);
    for (; !ctes.empty(); ctes.pop_back()) {
      ctes.back()->children[1] = std::move(op);
      op = std::move(ctes.back());
    }
  }

 private:
  // Returns the number of aggregates and windows in the longest chain that is left.
  int cut_below(OperatorPtr& op, std::vector<OperatorPtr>& ctes) {
    int chain = 0;
    for (std::size_t i = 0; i < op->children.size(); ++i) {
      if (opens_scope(*op, i)) {
        cut_scope(op->children[i]);
      } else {
        chain = std::max(chain, cut_below(op->children[i], ctes));
      }
    }
    if (op->type == OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY || op->type == OperatorType::LOGICAL_WINDOW) {
      return chain + 1;
    }
    if (op->type != OperatorType::LOGICAL_PROJECTION || chain <= kLongestChain) {
      return chain;
    }
    ctes.push_back(replace_by_reference(op));
    return 0;
  }

  // The reference takes over the projection's table index, so the operators above need no change.
  OperatorPtr replace_by_reference(OperatorPtr& op) {
    op->ResolveOperatorTypes();
    const duckdb::idx_t cte = binder_.GenerateTableIndex();
    const duckdb::idx_t table =
        std::exchange(op->Cast<duckdb::LogicalProjection>().table_index, binder_.GenerateTableIndex());
    duckdb::vector<std::string> names;
    for (const ExpressionPtr& column : op->expressions) {
      names.push_back(column->GetName());
    }
    const duckdb::idx_t column_count = names.size();
    OperatorPtr reference = duckdb::make_uniq<duckdb::LogicalCTERef>(table, cte, op->types, std::move(names));
    return duckdb::make_uniq<duckdb::LogicalMaterializedCTE>("part of a long chain", cte, column_count,
                                                             std::exchange(op, std::move(reference)), nullptr,
                                                             duckdb::CTEMaterialize::CTE_MATERIALIZE_ALWAYS);
  }

  duckdb::Binder& binder_;
};

}  // namespace

void cut_grouping_chains(duckdb::Binder& binder, OperatorPtr& plan) { ChainCutter(binder).cut_scope(plan); }

}  // namespace merganser
