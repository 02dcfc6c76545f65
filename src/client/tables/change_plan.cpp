#include "client/tables/change_plan.h"

#include <format>

#include "catalog/stand_in.h"
#include "duck/constraint_failure.h"
#include "duckdb/parser/statement/merge_into_statement.hpp"
#include "duckdb/planner/constraints/bound_check_constraint.hpp"
#include "duckdb/planner/constraints/bound_not_null_constraint.hpp"
#include "duckdb/planner/operator/logical_merge_into.hpp"
#include "store/stored_types.h"

namespace merganser {
namespace {

using duckdb::ExpressionType;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::Value;
using Constraints = duckdb::vector<duckdb::unique_ptr<duckdb::BoundConstraint>>;

constexpr int kNoAction = -1;

ExpressionPtr reference(const LogicalType& type, duckdb::ColumnBinding binding) {
  return duckdb::make_uniq<duckdb::BoundColumnRefExpression>(type, binding);
}

ExpressionPtr both(ExpressionPtr a, ExpressionPtr b) {
  return duckdb::make_uniq<duckdb::BoundConjunctionExpression>(ExpressionType::CONJUNCTION_AND, std::move(a),
                                                               std::move(b));
}

ExpressionPtr action_code(RowAction action) { return constant(Value::TINYINT(static_cast<std::int8_t>(action))); }

// A CASE that is built one branch at a time.
class Cases {
 public:
  void add(ExpressionPtr condition, ExpressionPtr value) {
    duckdb::BoundCaseCheck& branch = branches_.emplace_back();
    branch.when_expr = std::move(condition);
    branch.then_expr = std::move(value);
  }

  [[nodiscard]] ExpressionPtr otherwise(ExpressionPtr value) && {
    if (branches_.empty()) {
      return value;
    }
    auto all = duckdb::make_uniq<duckdb::BoundCaseExpression>(value->return_type);
    all->case_checks = std::move(branches_);
    all->else_expr = std::move(value);
    return all;
  }

 private:
  duckdb::vector<duckdb::BoundCaseCheck> branches_;
};

struct Action {
  RowAction kind = RowAction::kInsert;
  Expressions values{};  // one for each of the table's columns, or none for a deletion
};

// What a write does, in expressions on its input.
struct Write {
  duckdb::TableCatalogEntry& table;
  const Constraints& constraints;
  std::vector<Action> actions{};
  ExpressionPtr choice = constant(Value::INTEGER(0));  // the action's place, or kNoAction
  ExpressionPtr row_id = constant(Value(LogicalType::BIGINT));
};

// `places` says where each column is in `given`. It is empty if the statement gives all of them in order.
Action insertion(Expressions given, const duckdb::physical_index_vector_t<idx_t>& places, const Expressions& defaults) {
  Action action{.kind = RowAction::kInsert};
  for (idx_t column = 0; column < defaults.size(); ++column) {
    const idx_t place = places.empty() ? column : places[duckdb::PhysicalIndex(column)];
    action.values.push_back(place < given.size() ? std::move(given[place]) : defaults[column]->Copy());
  }
  return action;
}

Action update_of(const duckdb::vector<duckdb::PhysicalIndex>& columns, Expressions values,
                 const Expressions& defaults) {
  Action action{.kind = RowAction::kUpdate};
  action.values.resize(defaults.size());
  for (idx_t i = 0; i < columns.size(); ++i) {
    const bool is_default = values[i]->GetExpressionType() == ExpressionType::VALUE_DEFAULT;
    action.values[columns[i].index] = is_default ? defaults[columns[i].index]->Copy() : std::move(values[i]);
  }
  return action;
}

ExpressionPtr is_in_case(duckdb::MergeActionCondition condition, const duckdb::LogicalMergeInto& merge) {
  const auto columns = merge.children[0]->GetColumnBindings();
  const auto row_id = [&] { return reference(LogicalType::BIGINT, columns[merge.row_id_start]); };
  const auto marker = [&] {
    return merge.source_marker.IsValid() ? reference(LogicalType::INTEGER, columns[merge.source_marker.GetIndex()])
                                         : constant(Value::INTEGER(1));
  };
  switch (condition) {
    case duckdb::MergeActionCondition::WHEN_MATCHED:
      return both(is_not_null(marker()), is_not_null(row_id()));
    case duckdb::MergeActionCondition::WHEN_NOT_MATCHED_BY_SOURCE:
      return is_null(marker());
    default:
      return is_null(row_id());
  }
}

ExpressionPtr merge_error(duckdb::ClientContext& client, duckdb::MergeActionCondition condition,
                          const duckdb::BoundMergeIntoAction& action) {
  std::string text = "Merge error condition " + duckdb::MergeIntoStatement::ActionConditionToString(condition);
  text += action.condition ? " AND " + action.condition->ToString() : "";
  ExpressionPtr message =
      action.expressions.empty()
          ? constant(text)
          : bind_call(client, "concat", expression_list(constant(text + ": "), action.expressions[0]->Copy()));
  return constraint_failure(client, std::move(message), LogicalType::INTEGER);
}

Write take_merge_apart(duckdb::ClientContext& client, duckdb::LogicalMergeInto& merge) {
  using enum duckdb::MergeActionType;
  Write write{.table = merge.table, .constraints = merge.bound_constraints};
  write.row_id = reference(LogicalType::BIGINT, merge.children[0]->GetColumnBindings()[merge.row_id_start]);
  Cases choice;
  for (auto& [condition, actions] : merge.actions) {
    // The actions' own conditions are nested, so that none is evaluated for a row of another case.
    Cases in_case;
    for (const auto& action : actions) {
      ExpressionPtr outcome = constant(Value::INTEGER(static_cast<std::int32_t>(write.actions.size())));
      if (action->action_type == MERGE_INSERT) {
        write.actions.push_back(
            insertion(std::move(action->expressions), action->column_index_map, merge.bound_defaults));
      } else if (action->action_type == MERGE_UPDATE) {
        write.actions.push_back(update_of(action->columns, std::move(action->expressions), merge.bound_defaults));
      } else if (action->action_type == MERGE_DELETE) {
        write.actions.push_back({.kind = RowAction::kDelete});
      } else {
        outcome = action->action_type == MERGE_ERROR ? merge_error(client, condition, *action)
                                                     : constant(Value::INTEGER(kNoAction));
      }
      in_case.add(action->condition ? std::move(action->condition) : constant(Value::BOOLEAN(true)),
                  std::move(outcome));
    }
    choice.add(is_in_case(condition, merge), std::move(in_case).otherwise(constant(Value::INTEGER(kNoAction))));
  }
  write.choice = std::move(choice).otherwise(constant(Value::INTEGER(kNoAction)));
  return write;
}

Write take_write_apart(duckdb::ClientContext& client, Operator& op) {
  const auto input = op.children[0]->GetColumnBindings();
  if (auto* insert = dynamic_cast<duckdb::LogicalInsert*>(&op)) {
    Expressions given;
    for (idx_t i = 0; i < insert->expected_types.size(); ++i) {
      given.push_back(reference(insert->expected_types[i], input[i]));
    }
    Write write{.table = insert->table, .constraints = insert->bound_constraints};
    write.actions.push_back(insertion(std::move(given), insert->column_index_map, insert->bound_defaults));
    return write;
  }
  if (auto* update = dynamic_cast<duckdb::LogicalUpdate*>(&op)) {
    Write write{.table = update->table, .constraints = update->bound_constraints};
    write.actions.push_back(update_of(update->columns, std::move(update->expressions), update->bound_defaults));
    write.row_id = reference(LogicalType::BIGINT, input.back());
    return write;
  }
  if (auto* deletion = dynamic_cast<duckdb::LogicalDelete*>(&op)) {
    Write write{.table = deletion->table, .constraints = deletion->bound_constraints};
    write.actions.push_back({.kind = RowAction::kDelete});
    write.row_id = std::move(deletion->expressions[0]);
    return write;
  }
  return take_merge_apart(client, op.Cast<duckdb::LogicalMergeInto>());
}

// Builds a chain of projections and filters.
class RowsBuilder {
 public:
  RowsBuilder(duckdb::Binder& binder, OperatorPtr input) : binder_(binder), rows_(std::move(input)) {}

  // Returns what refers to the value once project() has been called.
  ExpressionPtr add(ExpressionPtr value) {
    ExpressionPtr added = reference(value->return_type, {table_, columns_.size()});
    columns_.push_back(std::move(value));
    return added;
  }
  void project() {
    rows_ = merganser::project(std::move(rows_), std::exchange(table_, binder_.GenerateTableIndex()),
                               std::exchange(columns_, {}));
  }
  void filter(ExpressionPtr condition) { rows_ = filter_by(std::move(rows_), std::move(condition)); }
  [[nodiscard]] OperatorPtr take() { return std::move(rows_); }

 private:
  duckdb::Binder& binder_;
  OperatorPtr rows_;
  idx_t table_ = binder_.GenerateTableIndex();
  Expressions columns_;
};

// Returns the table's columns in the types of its files, then the action, then the id of the row that it replaces.
Expressions choose_values(duckdb::ClientContext& client, Write& write, RowsBuilder& rows) {
  const ExpressionPtr choice = rows.add(std::move(write.choice));
  const ExpressionPtr row_id = rows.add(std::move(write.row_id));
  for (Action& action : write.actions) {
    for (ExpressionPtr& value : action.values) {
      // A default reads no column, and must not be evaluated for the rows of other actions.
      value = as_column(*value) != nullptr ? rows.add(std::move(value)) : std::move(value);
    }
  }
  rows.project();
  rows.filter(compare(ExpressionType::COMPARE_NOTEQUAL, choice->Copy(), constant(Value::INTEGER(kNoAction))));

  Expressions chosen;
  const auto add_column = [&](const LogicalType& type, const std::function<ExpressionPtr(const Action&)>& value_in) {
    Cases cases;
    ExpressionPtr last = constant(Value(type));
    for (std::size_t i = 0; i < write.actions.size(); ++i) {
      ExpressionPtr value = value_in(write.actions[i]);
      value =
          value ? duckdb::BoundCastExpression::AddCastToType(client, std::move(value), type) : constant(Value(type));
      if (i + 1 == write.actions.size()) {
        last = std::move(value);
      } else {
        const Value place = Value::INTEGER(static_cast<std::int32_t>(i));
        cases.add(compare(ExpressionType::COMPARE_EQUAL, choice->Copy(), constant(place)), std::move(value));
      }
    }
    chosen.push_back(rows.add(std::move(cases).otherwise(std::move(last))));
  };
  for (const duckdb::ColumnDefinition& column : write.table.GetColumns().Physical()) {
    add_column(file_type(column.Type()), [&](const Action& action) {
      return action.values.empty() ? nullptr : action.values[column.Physical().index]->Copy();
    });
  }
  add_column(LogicalType::TINYINT, [](const Action& action) { return action_code(action.kind); });
  add_column(LogicalType::BIGINT,
             [&](const Action& action) { return action.kind == RowAction::kInsert ? nullptr : row_id->Copy(); });
  rows.project();
  return chosen;
}

// The checks are part of a value, since the optimiser could move a filter to rows that are never written.
ExpressionPtr first_value_if_valid(duckdb::ClientContext& client, const Write& write, const Expressions& values) {
  const duckdb::ColumnList& columns = write.table.GetColumns();
  Cases cases;
  const auto fail_if = [&](ExpressionPtr is_broken, const std::string& message) {
    ExpressionPtr is_kept = compare(ExpressionType::COMPARE_NOTEQUAL, values[columns.PhysicalColumnCount()]->Copy(),
                                    action_code(RowAction::kDelete));
    cases.add(both(std::move(is_kept), std::move(is_broken)),
              constraint_failure(client, constant(message), values[0]->return_type));
  };
  for (std::size_t i = 0; i < write.constraints.size(); ++i) {
    const duckdb::BoundConstraint& constraint = *write.constraints[i];
    if (const auto* not_null = dynamic_cast<const duckdb::BoundNotNullConstraint*>(&constraint)) {
      fail_if(is_null(values[not_null->index.index]->Copy()),
              std::format("NOT NULL constraint failed: {}.{}", write.table.name,
                          columns.GetColumn(not_null->index).Name()));
    } else if (const auto* check = dynamic_cast<const duckdb::BoundCheckConstraint*>(&constraint)) {
      ExpressionPtr outcome = check->expression->Copy();
      for_each_part(outcome, [&](ExpressionPtr& part) {
        if (const auto* column = dynamic_cast<const duckdb::BoundReferenceExpression*>(part.get())) {
          part = duckdb::BoundCastExpression::AddCastToType(client, values[column->index]->Copy(), part->return_type);
        }
      });
      fail_if(compare(ExpressionType::COMPARE_EQUAL, std::move(outcome), constant(Value::INTEGER(0))),
              std::format("CHECK constraint failed on table {} with expression {}", write.table.name,
                          write.table.GetConstraints()[i]->ToString()));
    }
  }
  return std::move(cases).otherwise(values[0]->Copy());
}

// Returns an operator that yields some columns of `query`, under the given table index.
OperatorPtr bind_as(duckdb::Binder& binder, duckdb::SQLStatement& query, idx_t table,
                    const std::vector<idx_t>& columns) {
  duckdb::BoundStatement bound = duckdb::Binder::CreateBinder(binder.context, &binder)->Bind(query);
  const auto bindings = bound.plan->GetColumnBindings();
  Expressions values;
  for (const idx_t column : columns) {
    values.push_back(reference(bound.types[column], bindings[column]));
  }
  return project(std::move(bound.plan), table, std::move(values));
}

void replace_target_scan(duckdb::Binder& binder, OperatorPtr& plan, const std::function<Select()>& target) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    const auto* scan = dynamic_cast<duckdb::LogicalGet*>(op.get());
    if (scan == nullptr || dynamic_cast<StandInTable*>(scan->GetTable().get()) == nullptr) {
      return;
    }
    std::vector<idx_t> columns;
    for (const duckdb::ColumnIndex& column : scan->GetColumnIds()) {
      columns.push_back(column.IsRowIdColumn() ? scan->returned_types.size() : column.GetPrimaryIndex());
    }
    op = bind_as(binder, *target(), scan->table_index, columns);
  });
}

// Below the statement's WITH clause, this is the RETURNING clause or else the write itself.
OperatorPtr& top_of(duckdb::BoundStatement& write) {
  OperatorPtr* op = &write.plan;
  while ((*op)->type == OperatorType::LOGICAL_MATERIALIZED_CTE) {
    op = &(*op)->children[1];
  }
  return *op;
}

OperatorPtr& write_operator_of(duckdb::BoundStatement& write) {
  OperatorPtr* op = &top_of(write);
  while ((*op)->type == OperatorType::LOGICAL_PROJECTION) {
    op = (*op)->children.data();
  }
  return *op;
}

}  // namespace

void plan_changed_rows(duckdb::Binder& binder, duckdb::BoundStatement& statement, const std::function<Select()>& target,
                       bool with_actions) {
  Operator& op = *write_operator_of(statement);
  replace_target_scan(binder, op.children[0], target);
  Write write = take_write_apart(binder.context, op);
  RowsBuilder rows(binder, std::move(op.children[0]));
  Expressions values = choose_values(binder.context, write, rows);
  values[0] = first_value_if_valid(binder.context, write, values);
  values.resize(with_actions ? values.size() : values.size() - 2);
  statement.types = types_of(values);
  statement.names.assign(values.size(), "value");
  for (ExpressionPtr& value : values) {
    rows.add(std::move(value));
  }
  rows.project();
  top_of(statement) = rows.take();
}

void plan_returned_rows(duckdb::Binder& binder, duckdb::BoundStatement& statement, duckdb::SelectStatement& rows) {
  OperatorPtr& op = write_operator_of(statement);
  const auto returned = op->GetColumnBindings();
  std::vector<idx_t> columns(returned.size());
  std::iota(columns.begin(), columns.end(), 0);
  op = bind_as(binder, rows, returned.front().table_index, columns);
}

}  // namespace merganser
