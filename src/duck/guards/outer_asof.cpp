// DuckDB's ASOF RIGHT and FULL joins wait for ever if a hash partition has lookup rows but no left rows.
//
// So this guard puts the lookup side in a CTE, with a UUID for each row. An ASOF join that does not keep the lookup
// side finds each left row's match. An ordinary outer join on the UUID then adds the lookup rows that no left row
// matched.
#include "duck/guards/guard_list.h"

namespace merganser {
namespace {

using duckdb::JoinType;

void split_outer_asof(duckdb::Binder& binder, OperatorPtr& op, OperatorPtr& plan) {
  // DuckDB prunes a CTE to the columns that are read under its definition, so a projection must name them there.
  add_projection(binder, op, plan);
  OperatorPtr& joined = op->children[0];
  auto& asof = joined->Cast<duckdb::LogicalComparisonJoin>();
  const duckdb::vector<duckdb::ColumnBinding> lookup_columns = asof.children[1]->GetColumnBindings();
  Expressions held_columns = columns_of(*asof.children[1]);
  held_columns.push_back(bind_call(binder.context, "uuid", {}));
  OperatorPtr held = project(std::move(asof.children[1]), binder.GenerateTableIndex(), std::move(held_columns));
  held->ResolveOperatorTypes();
  const duckdb::vector<duckdb::LogicalType> types = held->types;
  const duckdb::idx_t cte = binder.GenerateTableIndex();
  const auto read_held = [&]() -> OperatorPtr {
    return duckdb::make_uniq<duckdb::LogicalCTERef>(binder.GenerateTableIndex(), cte, types,
                                                    duckdb::vector<std::string>(types.size(), "lookup"));
  };

  asof.children[1] = read_held();
  rebind_columns(joined, lookup_columns, asof.children[1]->GetColumnBindings());
  OperatorPtr kept = read_held();
  rebind_columns(op, lookup_columns, kept->GetColumnBindings());

  auto outer = duckdb::make_uniq<duckdb::LogicalComparisonJoin>(asof.join_type);
  asof.join_type = asof.join_type == JoinType::OUTER ? JoinType::LEFT : JoinType::INNER;
  duckdb::JoinCondition& same_row = outer->conditions.emplace_back();
  same_row.comparison = duckdb::ExpressionType::COMPARE_EQUAL;
  same_row.left = std::move(columns_of(*asof.children[1]).back());
  same_row.right = std::move(columns_of(*kept).back());
  outer->children.push_back(std::move(joined));
  outer->children.push_back(std::move(kept));
  joined = std::move(outer);
  op = duckdb::make_uniq<duckdb::LogicalMaterializedCTE>("lookup side of an ASOF join", cte, types.size(),
                                                         std::move(held), std::move(op),
                                                         duckdb::CTEMaterialize::CTE_MATERIALIZE_ALWAYS);
}

}  // namespace

void guard_outer_asof(duckdb::Binder& binder, OperatorPtr& plan) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    if (op->type == OperatorType::LOGICAL_ASOF_JOIN &&
        duckdb::IsRightOuterJoin(op->Cast<duckdb::LogicalJoin>().join_type)) {
      split_outer_asof(binder, op, plan);
    }
  });
}

}  // namespace merganser
