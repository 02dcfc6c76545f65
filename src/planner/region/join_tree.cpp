#include "planner/region/join_tree.h"

#include "duck/plan_edits.h"
#include "stage/description.h"

namespace merganser {
namespace {

using duckdb::ExpressionType;
using From = JoinOutput::From;

class TreeBuilder {
 public:
  TreeBuilder(Region& region, const JoinOrder& order, const TreeOptions& options)
      : region_(region), order_(order), options_(options) {}

  JoinedRows build(std::uint32_t index) {
    const JoinOrder::Node& node = order_.nodes[index];
    JoinedRows rows = node.input ? leaf(*node.input) : join(index);
    for (RegionCondition& condition : region_.conditions) {
      if (is_due(condition, rows.inputs)) {
        filter(rows, std::move(condition.test));
      }
    }
    if (node.is_grouped) {
      rows.plan = options_.on_grouping(index, std::move(rows.plan), /*is_output=*/false);
      options_.grouping->group(rows, needed_by_joins(rows), node.groups);
      rows.plan = options_.on_grouping(index, std::move(rows.plan), /*is_output=*/true);
    }
    return rows;
  }

 private:
  // A join's terms, over the region's columns.
  struct Terms {
    std::vector<JoinKeyPair> keys;
    Expressions residual;
    Expressions afterwards;  // for the rows that come out
  };

  static bool is_due(const RegionCondition& condition, const InputSet& inputs) {
    return condition.test && adapt::includes(inputs, condition.needs);
  }

  static void filter(JoinedRows& rows, ExpressionPtr test) {
    Types types = rows.plan->types;
    rows.plan = on_top(duckdb::make_uniq<duckdb::LogicalFilter>(rows.bound(std::move(test))), std::move(types),
                       std::move(rows.plan));
  }

  JoinedRows leaf(InputId id) {
    RegionInput& input = region_.inputs[id];
    JoinedRows rows{.plan = std::move(input.plan), .columns = input.columns, .inputs = adapt::only_input(id)};
    for (std::size_t key = 0; key < region_.keys.size(); ++key) {
      for (const Column member : region_.keys[key].members) {
        if (region_.columns[member].input == id) {
          rows.keys[key].push_back(member);
        }
      }
    }
    return rows;
  }

  [[nodiscard]] std::optional<InputId> attachment_of(const JoinOrder::Node& join) const {
    for (const std::uint32_t child : {join.probe, join.build}) {
      const std::optional<InputId> input = order_.nodes[child].input;
      if (input && region_.inputs[*input].is_attachment()) {
        return input;
      }
    }
    return std::nullopt;
  }

  JoinedRows join(std::uint32_t index) {
    const JoinOrder::Node& node = order_.nodes[index];
    JoinedRows build_side = build(node.build);
    JoinedRows probe_side = build(node.probe);
    JoinedRows rows{.inputs = probe_side.inputs | build_side.inputs};
    const std::optional<InputId> attachment = attachment_of(node);
    Terms terms = match_keys(node, probe_side, build_side, rows);
    if (attachment) {
      ExpressionPtr& residual = region_.inputs[*attachment].residual;
      if (residual) {
        terms.residual.push_back(std::move(residual));
      }
    } else if (node.type == JoinType::kInner) {
      take_conditions(rows.inputs, terms);
    }

    auto op = duckdb::make_uniq<OrderedJoin>();
    op->id = region_.joins[joins_made_++];
    op->parts = parts_of(node.type, terms, probe_side, build_side);
    const std::optional<InputId> build_input = order_.nodes[node.build].input;
    op->builds_on_held_input = build_input && options_.held_rows.contains(*build_input);
    for (const JoinKeyPair& key : terms.keys) {
      const auto held = options_.held_rows.find(region_.columns[key.build].input);
      const auto probed = options_.held_values.find(key.probe);
      op->key_histories.push_back(
          {.build_rows = held != options_.held_rows.end() ? std::optional(held->second) : std::nullopt,
           .probe_values = probed != options_.held_values.end() ? std::optional(probed->second) : std::nullopt});
    }
    std::set<Column> needed = needed_by_joins(rows);
    needed.merge(options_.grouping != nullptr ? options_.grouping->needed_columns() : std::set(options_.wanted));
    for (const ExpressionPtr& test : terms.afterwards) {
      add_columns_of(*test, needed);
    }
    add_outputs(*op, probe_side, build_side, needed, rows);
    if (const std::optional<Column> mark = attachment ? region_.inputs[*attachment].mark : std::nullopt) {
      add_output(*op, {.from = From::kMark}, *mark, rows);
    }
    op->children.push_back(std::move(probe_side.plan));
    op->children.push_back(std::move(build_side.plan));
    set_estimate(*op, node.rows);
    options_.on_join(index, *op);
    rows.plan = std::move(op);
    for (ExpressionPtr& test : terms.afterwards) {
      filter(rows, std::move(test));
    }
    return rows;
  }

  // A residual's terms run in any order. So one that can fail stays out if the plan had another due condition below it.
  void take_conditions(const InputSet& inputs, Terms& terms) {
    std::optional<std::size_t> first_origin;
    for (RegionCondition& condition : region_.conditions) {
      if (!is_due(condition, inputs)) {
        continue;
      }
      first_origin = first_origin.value_or(condition.origin);
      if (!condition.can_fail || (condition.origin == first_origin && terms.afterwards.empty())) {
        terms.residual.push_back(std::move(condition.test));
      }
    }
  }

  // Equates the members that the two sides have of each key, and lists the keys that are still open in `joined`.
  Terms match_keys(const JoinOrder::Node& node, const JoinedRows& probe, const JoinedRows& build,
                   JoinedRows& joined) const {
    const std::optional<InputId> attachment = attachment_of(node);
    const bool keeps_build = adapt::traits(node.type).settles_build;
    Terms terms;
    joined.keys = probe.keys;
    for (const auto& [index, theirs] : build.keys) {
      const RegionKey& key = region_.keys[index];
      const auto [place, is_new] = joined.keys.try_emplace(index, theirs);
      if (is_new) {
        continue;
      }
      const std::vector<Column> ours = std::exchange(place->second, {keeps_build ? theirs[0] : place->second[0]});
      const auto equate = [&](Column a, Column b) {
        // An attachment is joined by its own keys alone. Any other must also see the rows that it pads.
        if (key.attachment == attachment) {
          terms.keys.push_back({.probe = a, .build = b, .null_safe = key.null_safe});
        } else {
          terms.afterwards.push_back(equality(a, b, key.null_safe));
        }
      };
      for (const Column member : ours) {
        equate(member, theirs[0]);
      }
      for (const Column member : std::span(theirs).subspan(1)) {
        equate(ours[0], member);
      }
    }
    std::erase_if(joined.keys, [&](const auto& open) {
      return std::ranges::all_of(region_.keys[open.first].members,
                                 [&](Column member) { return joined.inputs[region_.columns[member].input]; });
    });
    return terms;
  }

  [[nodiscard]] ExpressionPtr equality(Column a, Column b, bool null_safe) const {
    return compare(null_safe ? ExpressionType::COMPARE_NOT_DISTINCT_FROM : ExpressionType::COMPARE_EQUAL,
                   region_.reference(a), region_.reference(b));
  }

  JoinParts parts_of(JoinType type, const Terms& terms, const JoinedRows& probe, const JoinedRows& build) const {
    JoinParts parts;
    parts.type = type;
    parts.kernel = terms.keys.empty() ? JoinKernel::kNestedLoop : JoinKernel::kHash;
    Expressions shown;
    for (const JoinKeyPair& key : terms.keys) {
      parts.keys.push_back({.probe = probe.bound(region_.reference(key.probe)),
                            .build = build.bound(region_.reference(key.build)),
                            .null_safe = key.null_safe});
      shown.push_back(equality(key.probe, key.build, key.null_safe));
    }
    for (const ExpressionPtr& term : terms.residual) {
      shown.push_back(term->Copy());
    }
    parts.condition = describe_expressions(shown, " AND ");
    parts.residual = conjunction_of(copy_all(terms.residual));
    if (parts.residual) {
      renumber_columns(parts.residual, [&](Column column) -> Column {
        return probe.has(column) ? probe.position_of(column) : probe.columns.size() + build.position_of(column);
      });
    }
    return parts;
  }

  void add_outputs(OrderedJoin& op, const JoinedRows& probe, const JoinedRows& build, const std::set<Column>& needed,
                   JoinedRows& joined) {
    const adapt::JoinTraits& traits = adapt::traits(op.parts.type);
    const auto add_side = [&](From from, const JoinedRows& side) {
      for (Column c = 0; c < side.columns.size(); ++c) {
        if (needed.contains(side.columns[c])) {
          add_output(op, {.from = from, .column = c}, side.columns[c], joined);
        }
      }
    };
    if (traits.emits_pairs || traits.settles_probe) {
      add_side(From::kProbe, probe);
    }
    if (traits.emits_pairs || traits.settles_build) {
      add_side(From::kBuild, build);
    }
    // Rows need a column to be counted by.
    if (joined.columns.empty()) {
      add_output(op, {}, region_.add_column(LogicalType::BOOLEAN, 0), joined);
    }
  }

  void add_output(OrderedJoin& op, JoinOutput output, Column column, JoinedRows& joined) const {
    op.parts.outputs.push_back(output);
    op.types.push_back(region_.columns[column].type);
    joined.columns.push_back(column);
  }

  // The columns that later keys and conditions read. Those that have been used are gone from the region.
  [[nodiscard]] std::set<Column> needed_by_joins(const JoinedRows& rows) const {
    std::set<Column> needed;
    for (const auto& [key, members] : rows.keys) {
      needed.insert(members.begin(), members.end());
    }
    for (const RegionCondition& condition : region_.conditions) {
      if (condition.test) {
        add_columns_of(*condition.test, needed);
      }
    }
    for (const RegionInput& input : region_.inputs) {
      if (input.residual) {
        add_columns_of(*input.residual, needed);
      }
    }
    return needed;
  }

  Region& region_;
  const JoinOrder& order_;
  const TreeOptions& options_;
  std::size_t joins_made_ = 0;
};

}  // namespace

JoinedRows build_join_tree(Region& region, const JoinOrder& order, const TreeOptions& options) {
  return TreeBuilder(region, order, options).build(order.nodes.size() - 1);
}

OperatorPtr original_columns(const Region& region, JoinedRows rows) {
  Expressions columns;
  for (const Column column : region.outputs) {
    columns.push_back(rows.has(column) ? rows.bound(region.reference(column))
                                       : constant(duckdb::Value(region.columns[column].type)));
  }
  return projection_of(std::move(rows.plan), std::move(columns));
}

}  // namespace merganser
