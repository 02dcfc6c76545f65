#include "planner/region/region.h"

#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/operator/logical_projection.hpp"
#include "stage/stage_output.h"

namespace merganser {

Column Region::add_column(const LogicalType& type, InputId input) {
  columns.push_back({.type = type, .input = input});
  return columns.size() - 1;
}

ExpressionPtr Region::reference(Column column) const {
  return duckdb::make_uniq<duckdb::BoundReferenceExpression>(columns[column].name, columns[column].type, column);
}

InputSet Region::inputs_read_by(const Expression& expression) const {
  InputSet read;
  for_each_column(expression, [&](Column column) { read.set(columns[column].input); });
  return read;
}

Column Region::position_of(Column column) const {
  const std::vector<Column>& own = inputs[columns[column].input].columns;
  return std::ranges::find(own, column) - own.begin();
}

void Region::narrow_inputs(std::set<Column> wanted) {
  for (const RegionKey& key : keys) {
    wanted.insert(key.members.begin(), key.members.end());
  }
  for (const RegionCondition& condition : conditions) {
    add_columns_of(*condition.test, wanted);
  }
  for (const RegionInput& input : inputs) {
    if (input.residual) {
      add_columns_of(*input.residual, wanted);
    }
  }
  for (InputId id = 0; id < inputs.size(); ++id) {
    RegionInput& input = inputs[id];
    std::vector<Column> kept;
    Expressions values;
    for (Column c = 0; c < input.columns.size(); ++c) {
      if (!wanted.contains(input.columns[c])) {
        continue;
      }
      kept.push_back(input.columns[c]);
      values.push_back(std::move(input.plan->expressions[c]));
    }
    // Rows need a column to be counted by.
    if (kept.empty()) {
      kept.push_back(add_column(LogicalType::BOOLEAN, id));
      values.push_back(constant(duckdb::Value::BOOLEAN(true)));
    }
    input.columns = std::move(kept);
    input.plan = projection_of(std::move(input.plan->children[0]), std::move(values));
  }
}

adapt::JoinGraph Region::graph() const {
  adapt::JoinGraph graph;
  for (InputId id = 0; id < inputs.size(); ++id) {
    const RegionInput& input = inputs[id];
    graph.inputs.push_back({.type = input.type,
                            .needs = input.needs,
                            .rows = static_cast<double>(input.plan->estimated_cardinality),
                            .row_bytes = assumed_row_bytes(input.plan->types)});
    if (input.residual) {
      graph.conditions.push_back({.reads = inputs_read_by(*input.residual), .needs = InputSet(input.needs).set(id)});
    }
  }
  for (const RegionKey& key : keys) {
    adapt::GraphKey& described = graph.keys.emplace_back();
    for (const Column member : key.members) {
      const InputId input = columns[member].input;
      described.members.push_back({.input = input, .distinct = graph.inputs[input].rows});
    }
  }
  for (const RegionCondition& condition : conditions) {
    graph.conditions.push_back({.reads = inputs_read_by(*condition.test), .needs = condition.needs});
  }
  return graph;
}

void add_columns_of(const Expression& expression, std::set<Column>& columns) {
  for_each_column(expression, [&](Column column) { columns.insert(column); });
}

OperatorPtr on_top(OperatorPtr op, Types types, OperatorPtr child) {
  op->types = std::move(types);
  op->SetEstimatedCardinality(child->estimated_cardinality);
  op->children.push_back(std::move(child));
  return op;
}

OperatorPtr projection_of(OperatorPtr child, Expressions columns) {
  Types types = types_of(columns);
  return on_top(duckdb::make_uniq<duckdb::LogicalProjection>(0, std::move(columns)), std::move(types),
                std::move(child));
}

void set_estimate(Operator& op, double rows) { op.SetEstimatedCardinality(whole_rows(rows)); }

}  // namespace merganser
