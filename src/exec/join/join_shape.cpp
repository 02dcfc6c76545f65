#include "exec/join/join_shape.h"

#include <set>

#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"

namespace merganser {
namespace {

bool equal_means_identical(const LogicalType& type) {
  return duckdb::TypeIsInteger(type.InternalType()) || type.InternalType() == PhysicalType::VARCHAR;
}

// In an inner join the probe row already has the key, so the table need not.
void take_keys_from_probe(JoinSpec& spec, const Types& probe_types, const Types& build_types) {
  for (JoinOutput& output : spec.outputs) {
    for (const JoinKeyPair& key : spec.keys) {
      if (output.from == JoinOutput::From::kBuild && output.column == key.build &&
          probe_types[key.probe] == build_types[key.build] && equal_means_identical(build_types[key.build])) {
        output = {.from = JoinOutput::From::kProbe, .column = key.probe};
      }
    }
  }
}

}  // namespace

JoinShape::JoinShape(JoinSpec join, Types probe, Types build, duckdb::unique_ptr<duckdb::Expression> condition)
    : spec(std::move(join)),
      probe_types(std::move(probe)),
      build_types(std::move(build)),
      residual(std::move(condition)) {
  for (const JoinKeyPair& key : spec.keys) {
    probe_keys.push_back({.column = key.probe, .null_safe = key.null_safe});
    build_keys.push_back({.column = key.build, .null_safe = key.null_safe});
  }
  if (spec.type == JoinType::kInner) {
    take_keys_from_probe(spec, probe_types, build_types);
  }

  std::set<idx_t> tested;
  if (residual) {
    duckdb::ExpressionIterator::VisitExpression<duckdb::BoundReferenceExpression>(
        *residual, [&](const duckdb::BoundReferenceExpression& column) { tested.insert(column.index); });
  }
  for (const idx_t column : tested) {
    if (column < probe_types.size()) {
      residual_probe_columns.push_back(column);
    } else {
      residual_build_columns.push_back(column - probe_types.size());
    }
  }
  std::set<std::uint32_t> stored(residual_build_columns.begin(), residual_build_columns.end());
  for (const JoinOutput& output : spec.outputs) {
    if (output.from == JoinOutput::From::kBuild) {
      stored.insert(output.column);
    }
  }
  stored_columns.assign(stored.begin(), stored.end());
  if (residual) {
    index_branches = find_index_branches(*residual, probe_types.size(), residual_build_columns, !traits().emits_pairs);
  }
}

Types JoinShape::residual_build_types() const {
  Types types;
  for (const std::uint32_t column : residual_build_columns) {
    types.push_back(build_types[column]);
  }
  return types;
}

}  // namespace merganser
