#include "planner/region/lifting.h"

#include "duckdb/planner/operator/list.hpp"
#include "planner/join/join_parts.h"
#include "planner/region/safe_expressions.h"
#include "planner/splitter.h"

namespace merganser {
namespace {

using Type = duckdb::LogicalOperatorType;
using From = JoinOutput::From;

constexpr std::size_t kProbe = 0;
constexpr std::size_t kBuild = 1;

// DuckDB turns a table's filter `x IN (a long list)` into a join. It is still that table's filter.
bool tests_table_against_list(const Operator& join) {
  return join.children[kBuild]->type == Type::LOGICAL_CHUNK_GET &&
         !any_operator(*join.children[kProbe], [](const Operator& op) {
           return is_join(op) && op.children[kBuild]->type != Type::LOGICAL_CHUNK_GET;
         });
}

// Nothing for an operator that is no join, or a join that must stay where it is.
std::optional<JoinParts> movable_join(const Operator& op) {
  if (op.type == Type::LOGICAL_CROSS_PRODUCT) {
    return take_apart(op);
  }
  if (op.type != Type::LOGICAL_COMPARISON_JOIN && op.type != Type::LOGICAL_ANY_JOIN) {
    return std::nullopt;
  }
  if (tests_table_against_list(op)) {
    return std::nullopt;
  }
  JoinParts parts = take_apart(op);
  const bool keys_agree = std::ranges::all_of(
      parts.keys, [](const KeyExpressions& key) { return key.probe->return_type == key.build->return_type; });
  const bool can_move = parts.kernel == JoinKernel::kHash && keys_agree && !parts.is_volatile() &&
                        parts.type != JoinType::kFull && parts.type != JoinType::kSingle;
  return can_move ? std::optional(std::move(parts)) : std::nullopt;
}

// A filter, or a projection that only picks columns.
bool is_transparent(const Operator& op) {
  if (op.type == Type::LOGICAL_FILTER) {
    return std::ranges::none_of(op.expressions, &Expression::IsVolatile);
  }
  return op.type == Type::LOGICAL_PROJECTION &&
         std::ranges::all_of(op.expressions, [](const auto& column) { return plain_column(*column).has_value(); });
}

const Operator& below_transparent(const Operator& op) {
  const Operator* below = &op;
  while (is_transparent(*below)) {
    below = below->children[0].get();
  }
  return *below;
}

std::optional<std::size_t> attached_side(JoinType type) {
  if (type == JoinType::kInner) {
    return std::nullopt;
  }
  return adapt::traits(type).settles_build ? kProbe : kBuild;
}

// A key is computed at its input. So a side with any other key than a column stays whole, as one input.
// A BOOLEAN key may be a mark, which no input has.
bool region_goes_on(const JoinParts& join, std::size_t side) {
  return attached_side(join.type) != side && std::ranges::all_of(join.keys, [&](const KeyExpressions& key) {
           const Expression& value = side == kProbe ? *key.probe : *key.build;
           return is_converted_column(value) && value.return_type != LogicalType::BOOLEAN;
         });
}

class Lifter {
 public:
  explicit Lifter(const std::function<JoinId(const Operator&)>& id_of) : id_of_(id_of) {}

  Region run(OperatorPtr root) {
    region_.outputs = lift(std::move(root)).columns;
    std::erase_if(region_.keys, [](const RegionKey& key) { return key.members.empty(); });
    std::ranges::sort(region_.joins);
    return std::move(region_);
  }

 private:
  struct Lifted {
    std::vector<Column> columns;
    InputSet inputs;
    std::uint32_t node = 0;
  };

  Lifted lift(OperatorPtr op) {
    std::optional<JoinParts> join = movable_join(below_transparent(*op));
    if (!join) {
      return add_input(std::move(op));
    }
    if (!is_transparent(*op)) {
      return lift_join(*op, *join);
    }
    Lifted below = lift(std::move(op->children[0]));
    std::vector<Column> passed;
    if (op->type == Type::LOGICAL_FILTER) {
      ++origins_;
      for (ExpressionPtr& test : op->expressions) {
        add_condition(translated(std::move(test), below.columns), below.inputs);
      }
      passed = mapped_columns(op->Cast<duckdb::LogicalFilter>().projection_map, below.columns.size());
    } else {
      for (const ExpressionPtr& column : op->expressions) {
        passed.push_back(plain_column(*column).value_or(0));
      }
    }
    for (Column& column : passed) {
      column = below.columns[column];
    }
    below.columns = std::move(passed);
    return below;
  }

  Lifted add_input(OperatorPtr op) {
    const auto id = static_cast<InputId>(region_.inputs.size());
    const auto rows = static_cast<double>(op->estimated_cardinality);
    RegionInput& input = region_.inputs.emplace_back();
    for (const LogicalType& type : op->types) {
      input.columns.push_back(region_.add_column(type, id));
    }
    Expressions all = column_refs(op->types, op->types.size());
    input.plan = projection_of(std::move(op), std::move(all));
    return {.columns = input.columns,
            .inputs = adapt::only_input(id),
            .node = region_.planned.add({.input = id, .rows = rows})};
  }

  Lifted lift_join(Operator& op, JoinParts& join) {
    region_.joins.push_back(id_of_(op));
    std::array<Lifted, 2> sides;
    for (const std::size_t side : {kProbe, kBuild}) {
      OperatorPtr& child = op.children[side];
      sides.at(side) = region_goes_on(join, side) ? lift(std::move(child)) : add_input(std::move(child));
    }
    Lifted whole{.columns = {},
                 .inputs = sides[kProbe].inputs | sides[kBuild].inputs,
                 .node = region_.planned.add({.probe = sides[kProbe].node,
                                              .build = sides[kBuild].node,
                                              .type = join.type,
                                              .rows = static_cast<double>(op.estimated_cardinality)})};
    if (join.residual) {
      std::vector<Column> both = sides[kProbe].columns;
      both.insert(both.end(), sides[kBuild].columns.begin(), sides[kBuild].columns.end());
      join.residual = translated(std::move(join.residual), both);
    }
    std::optional<Column> mark;
    if (const std::optional<std::size_t> attached = attached_side(join.type)) {
      mark = attach(join, sides, *attached);
    } else {
      for (const KeyExpressions& key : join.keys) {
        equate(key_column(*key.probe, sides[kProbe]), key_column(*key.build, sides[kBuild]), key.null_safe);
      }
      if (join.residual) {
        ++origins_;
        add_condition(std::move(join.residual), whole.inputs);
      }
    }
    for (const auto& [from, column] : join.outputs) {
      whole.columns.push_back(from == From::kMark ? mark.value_or(0)
                                                  : sides.at(from == From::kProbe ? kProbe : kBuild).columns[column]);
    }
    return whole;
  }

  // Returns the mark's column, for a mark join.
  std::optional<Column> attach(JoinParts& join, const std::array<Lifted, 2>& sides, std::size_t attached) {
    const Lifted& preserved = sides.at(1 - attached);
    const InputId id = region_.planned.nodes[sides.at(attached).node].input.value_or(0);
    InputSet needs;
    for (KeyExpressions& key : join.keys) {
      if (attached == kProbe) {
        std::swap(key.probe, key.build);
      }
      const Column theirs = key_column(*key.probe, preserved);
      const Column own = key_column(*key.build, sides.at(attached));
      needs.set(region_.columns[theirs].input);
      region_.keys.push_back({.members = {theirs, own}, .null_safe = key.null_safe, .attachment = id});
    }
    if (join.residual) {
      needs |= can_fail(*join.residual) ? preserved.inputs : region_.inputs_read_by(*join.residual);
    }
    RegionInput& input = region_.inputs[id];
    input.type = attached == kProbe ? adapt::swapped(join.type) : join.type;
    input.needs = needs.reset(id);
    input.residual = std::move(join.residual);
    if (input.type == JoinType::kMark) {
      input.mark = region_.add_column(LogicalType::BOOLEAN, id);
    }
    return input.mark;
  }

  static ExpressionPtr translated(ExpressionPtr expression, const std::vector<Column>& columns) {
    renumber_columns(expression, [&](Column column) { return columns[column]; });
    return expression;
  }

  // The column that holds a key's value. One is added to the key's input if none does.
  Column key_column(const Expression& key, const Lifted& side) {
    ExpressionPtr value = translated(key.Copy(), side.columns);
    InputId id = region_.planned.nodes[side.node].input.value_or(0);
    for_each_column(*value, [&](Column column) { id = region_.columns[column].input; });
    renumber_columns(value, [&](Column column) { return region_.position_of(column); });
    RegionInput& input = region_.inputs[id];
    Expressions& values = input.plan->expressions;
    const std::size_t place =
        std::ranges::find_if(values, [&](const ExpressionPtr& known) { return known->Equals(*value); }) -
        values.begin();
    if (place == values.size()) {
      input.columns.push_back(region_.add_column(key.return_type, id));
      input.plan->types.push_back(key.return_type);
      values.push_back(std::move(value));
    }
    region_.columns[input.columns[place]].name = key.GetName();
    return input.columns[place];
  }

  void equate(Column a, Column b, bool null_safe) {
    RegionKey added{.members = {a, b}, .null_safe = null_safe};
    RegionKey* first = nullptr;
    for (RegionKey& key : region_.keys) {
      const auto is_new_member = [&](Column member) { return member == a || member == b; };
      if (null_safe || key.null_safe || key.attachment || std::ranges::none_of(key.members, is_new_member)) {
        continue;
      }
      std::ranges::remove_copy_if(std::exchange(key.members, {}), std::back_inserter(added.members), is_new_member);
      if (first == nullptr) {
        first = &key;
      }
    }
    (first != nullptr ? *first : region_.keys.emplace_back()) = std::move(added);
    if (null_safe) {
      return;
    }
    for (const Column member : {a, b}) {
      stop_padding(region_.columns[member].input);
    }
  }

  // An equality on a left-joined input drops every padded row, so that join is an inner one.
  void stop_padding(InputId id) {
    RegionInput& input = region_.inputs[id];
    if (input.type != JoinType::kLeft || input.residual) {
      return;
    }
    input.type = JoinType::kInner;
    input.needs.reset();
    for (JoinOrder::Node& node : region_.planned.nodes) {
      const auto& nodes = region_.planned.nodes;
      if (!node.input && (nodes[node.probe].input == id || nodes[node.build].input == id)) {
        node.type = JoinType::kInner;
      }
    }
    std::vector<RegionKey> own_keys;
    for (RegionKey& key : region_.keys) {
      if (key.attachment == id) {
        own_keys.push_back(std::exchange(key, {}));
      }
    }
    for (const RegionKey& key : own_keys) {
      equate(key.members[0], key.members[1], key.null_safe);
    }
  }

  // A test that can fail sees no row that the planned order would have kept from it.
  void add_condition(ExpressionPtr test, const InputSet& planned_inputs) {
    if (test->GetExpressionType() == duckdb::ExpressionType::CONJUNCTION_AND) {
      for (ExpressionPtr& term : test->Cast<duckdb::BoundConjunctionExpression>().children) {
        add_condition(std::move(term), planned_inputs);
      }
      return;
    }
    const bool fails = can_fail(*test);
    InputSet needs = region_.inputs_read_by(*test);
    for_each_column(*test, [&](Column column) { needs |= region_.inputs[region_.columns[column].input].needs; });
    region_.conditions.push_back({.test = std::move(test),
                                  .needs = fails || needs.none() ? planned_inputs : needs,
                                  .can_fail = fails,
                                  .origin = origins_});
  }

  const std::function<JoinId(const Operator&)>& id_of_;
  Region region_;
  std::size_t origins_ = 0;
};

}  // namespace

RegionSize region_size(const Operator& root) {
  const Operator& op = below_transparent(root);
  const std::optional<JoinParts> join = movable_join(op);
  if (!join) {
    return {};
  }
  RegionSize size{.inputs = 0, .has_key = !join->keys.empty()};
  for (const std::size_t side : {kProbe, kBuild}) {
    const RegionSize below = region_goes_on(*join, side) ? region_size(*op.children[side]) : RegionSize{};
    size.inputs += below.inputs;
    size.has_key |= below.has_key;
  }
  return size;
}

Region lift_region(OperatorPtr root, const std::function<JoinId(const Operator&)>& id_of) {
  return Lifter(id_of).run(std::move(root));
}

}  // namespace merganser
