#include "segment/shared_table.h"

#include "exec/group/group_shape.h"
#include "stage/two_phase.h"

namespace merganser {
namespace {

using From = JoinOutput::From;

// The build column that has the same value as this output in every matching pair.
std::optional<Column> build_column_of(const JoinSpec& spec, const JoinOutput& output) {
  if (output.from == From::kBuild) {
    return output.column;
  }
  const auto key = std::ranges::find(spec.keys, output.column, &JoinKeyPair::probe);
  return output.from == From::kProbe && key != spec.keys.end() ? std::optional(key->build) : std::nullopt;
}

}  // namespace

std::optional<Column> SharedTable::join_output_of(const Expression& expression) const {
  std::optional<Column> column = plain_column(expression);
  for (const Operator* projection : projections_) {
    if (column) {
      column = plain_column(*projection->expressions[*column]);
    }
  }
  return column;
}

std::optional<SharedTable> SharedTable::find(duckdb::LogicalAggregate& aggregate) {
  if (aggregate.groups.empty() || has_several_sets(aggregate) || !has_plain_states(aggregate)) {
    return std::nullopt;
  }
  SharedTable shared(aggregate);
  Operator* op = aggregate.children[0].get();
  for (; op->type == OperatorType::LOGICAL_PROJECTION; op = op->children[0].get()) {
    shared.projections_.push_back(op);
  }
  shared.join_ = LogicalStep::from(*op);
  const auto* join = shared.join_ != nullptr ? std::get_if<JoinStep>(&shared.join_->step) : nullptr;
  if (join == nullptr || join->joined_probe_columns || join->spec.type != JoinType::kInner || join->spec.keys.empty()) {
    return std::nullopt;
  }
  for (const ExpressionPtr& group : aggregate.groups) {
    const std::optional<Column> output = shared.join_output_of(*group);
    const std::optional<Column> column =
        output ? build_column_of(join->spec, join->spec.outputs[*output]) : std::nullopt;
    if (!column || !GroupShape::accepts_key(group->return_type)) {
      return std::nullopt;
    }
    shared.group_columns_.push_back(*column);
  }
  const auto is_grouped = [&](const JoinKeyPair& key) {
    return std::ranges::count(shared.group_columns_, key.build) != 0;
  };
  return std::ranges::all_of(join->spec.keys, is_grouped) ? std::optional(std::move(shared)) : std::nullopt;
}

void SharedTable::keep_group_columns(JoinShape& shape) const {
  for (const Column column : group_columns_) {
    if (std::ranges::count(shape.stored_columns, column) == 0) {
      shape.stored_columns.push_back(column);
    }
  }
}

std::set<Column> SharedTable::outputs_that_calls_need() const {
  std::set<Column> needed;
  const auto need = [&](Column column) { needed.insert(column); };
  for (const ExpressionPtr& call : aggregate_->expressions) {
    for_each_column(*call, need);
  }
  for (const Operator* projection : projections_) {
    const std::set<Column> above = std::exchange(needed, {});
    for (Column c = 0; c < projection->expressions.size(); ++c) {
      // A computed column is evaluated whether or not it is needed, and must see its real operands.
      if (above.contains(c) || !plain_column(*projection->expressions[c])) {
        for_each_column(*projection->expressions[c], need);
      }
    }
  }
  return needed;
}

bool SharedTable::group_by_table_row(BuildSide& build) {
  if (!build.table || !build.table->has_unique_words() || build.table->row_count() == 0) {
    return false;
  }
  for (std::size_t g = 0; g < group_columns_.size(); ++g) {
    if (build.shape.build_types[group_columns_[g]] != aggregate_->groups[g]->return_type) {
      return false;
    }
  }
  std::vector<JoinOutput>& outputs = build.shape.spec.outputs;
  const std::set<Column> needed = outputs_that_calls_need();
  for (Column c = 0; c < outputs.size(); ++c) {
    if (!needed.contains(c)) {
      outputs[c] = {};
    }
  }
  outputs.push_back({.from = From::kBuildRow});
  join_->step_types.emplace_back(LogicalType::INTEGER);
  join_->types = join_->step_types;
  const auto row_number_of = [](const Operator& op) { return column_ref(op.types, op.types.size() - 1); };
  for (Operator* projection : std::views::reverse(projections_)) {
    projection->expressions.push_back(row_number_of(*projection->children[0]));
    projection->types.emplace_back(LogicalType::INTEGER);
  }

  Types& types = aggregate_->types;
  types.erase(types.begin(), types.begin() + static_cast<std::ptrdiff_t>(group_columns_.size()));
  types.insert(types.begin(), LogicalType::INTEGER);
  aggregate_->groups = expression_list(row_number_of(*aggregate_->children[0]));
  aggregate_->grouping_sets = {duckdb::GroupingSet{0}};
  aggregate_->group_stats.clear();
  aggregate_->group_stats.push_back(statistics_within(
      duckdb::Value::INTEGER(0), duckdb::Value::INTEGER(static_cast<std::int32_t>(build.table->row_count() - 1))));
  return true;
}

ChunkOperator::Transform SharedTable::fetching_groups(const JoinTable& table) const {
  return [&table, columns = group_columns_](DataChunk& in, DataChunk& out) {
    if (in.size() == 0) {
      return;
    }
    in.data[0].Flatten(in.size());
    const auto* rows = reinterpret_cast<const std::uint32_t*>(FlatVector::GetData<std::int32_t>(in.data[0]));
    for (std::size_t g = 0; g < columns.size(); ++g) {
      table.gather(columns[g], rows, in.size(), out.data[g]);
    }
    for (std::size_t call = 1; call < in.ColumnCount(); ++call) {
      out.data[columns.size() + call - 1].Reference(in.data[call]);
    }
    out.SetCardinality(in);
  };
}

}  // namespace merganser
