#include "planner/table_names.h"

#include "duckdb/planner/column_binding_map.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "planner/splitter.h"
#include "scan/shares/scan_names.h"

namespace merganser {
namespace {

using duckdb::BoundColumnRefExpression;
using Type = duckdb::LogicalOperatorType;

constexpr std::size_t kMostTablesInName = 3;

void add_table_names(Operator& op, const TableNameLookup& table_of, duckdb::vector<std::string>& names) {
  for (const OperatorPtr& child : op.children) {
    add_table_names(*child, table_of, names);
  }
  if (!op.children.empty() || names.size() == kMostTablesInName) {
    return;
  }
  std::string name = "values";
  if (op.type == Type::LOGICAL_GET) {
    name = table_name(op.Cast<duckdb::LogicalGet>(), table_of);
  }
  if (const LogicalHeldRows* held = LogicalHeldRows::from(op)) {
    name = held->name;
  }
  if (std::ranges::count(names, name) == 0) {
    names.push_back(std::move(name));
  }
}

class Qualifier {
 public:
  explicit Qualifier(const TableNameLookup& table_of) : table_of_(table_of) {}

  void visit(Operator& op) {
    if (const auto* cte = dynamic_cast<const duckdb::LogicalCTE*>(&op)) {
      cte_names_[cte->table_index] = cte->ctename;
    }
    for (const OperatorPtr& child : op.children) {
      visit(*child);
    }
    if (op.type == Type::LOGICAL_GET) {
      name_scanned(op.Cast<duckdb::LogicalGet>());
    } else if (op.type == Type::LOGICAL_CTE_REF) {
      const auto& reader = op.Cast<duckdb::LogicalCTERef>();
      for (idx_t c = 0; c < reader.bound_columns.size(); ++c) {
        names_[{reader.table_index, c}] = cte_names_[reader.cte_index] + "." + reader.bound_columns[c];
      }
    } else if (op.type == Type::LOGICAL_PROJECTION) {
      pass_names(op.expressions, op.Cast<duckdb::LogicalProjection>().table_index);
    } else if (op.type == Type::LOGICAL_AGGREGATE_AND_GROUP_BY) {
      pass_names(op.Cast<duckdb::LogicalAggregate>().groups, op.Cast<duckdb::LogicalAggregate>().group_index);
    } else if (dynamic_cast<const duckdb::LogicalJoin*>(&op) != nullptr) {
      duckdb::LogicalOperatorVisitor::EnumerateExpressions(op, [&](ExpressionPtr* condition) { rename(*condition); });
    }
  }

 private:
  void name_scanned(duckdb::LogicalGet& scan) {
    if (!scan.children.empty()) {
      return;
    }
    const std::string table = table_name(scan, table_of_);
    const duckdb::vector<duckdb::ColumnBinding> bindings = scan.GetColumnBindings();
    for (Column c = 0; c < bindings.size(); ++c) {
      if (const std::optional<std::string> column = scan_column_name(scan, c)) {
        names_[bindings[c]] = table + "." + *column;
      }
    }
  }

  void pass_names(const Expressions& outputs, idx_t table_index) {
    for (idx_t c = 0; c < outputs.size(); ++c) {
      if (outputs[c]->GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) {
        continue;
      }
      const auto source = names_.find(outputs[c]->Cast<BoundColumnRefExpression>().binding);
      if (source != names_.end()) {
        names_[{table_index, c}] = source->second;
      }
    }
  }

  void rename(ExpressionPtr& condition) {
    duckdb::ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
        condition, [&](BoundColumnRefExpression& column, ExpressionPtr& /*owner*/) {
          if (const auto name = names_.find(column.binding); name != names_.end()) {
            column.SetAlias(name->second);
          }
        });
  }

  const TableNameLookup& table_of_;
  duckdb::column_binding_map_t<std::string> names_;
  std::unordered_map<idx_t, std::string> cte_names_;
};

}  // namespace

std::string tables_read_by(Operator& plan, const TableNameLookup& table_of) {
  duckdb::vector<std::string> names;
  add_table_names(plan, table_of, names);
  return duckdb::StringUtil::Join(names, "+");
}

void qualify_join_columns(Operator& plan, const TableNameLookup& table_of) { Qualifier(table_of).visit(plan); }

}  // namespace merganser
