#include "planner/join/join_assembly.h"

#include "adapt/size_partitions.h"
#include "duck/guards/guard_list.h"
#include "duckdb/main/settings.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "exec/keys/key_batch.h"
#include "stage/description.h"

namespace merganser {
namespace {

using duckdb::ExpressionType;
using From = JoinOutput::From;

bool copies_rows(const HoldRead& read) {
  return std::ranges::count(read.routes, Motion::kBroadcast, &Route::motion) != 0;
}

class Assembly {
 public:
  Assembly(Planner& planner, DecidedJoin join)
      : planner_(planner),
        join_(std::move(join)),
        types_(join_.op->types),
        placement_(output_placement(join_.plan, join_.hashing, join_.probe, join_.build, join_.parts.outputs)),
        probe_is_single_(join_.probe.placement().kind == Placement::Kind::kSingle && !join_.plan.deal_probe),
        build_read_(read_for(join_.plan, join_.build, JoinSide::kBuild, probe_is_single_)),
        folds_matches_(adapt::traits(join_.parts.type).settles_build && copies_rows(build_read_)) {}

  Fragment run() {
    if (join_.plan.rewrite) {
      return as_two_joins();
    }
    Fragment rows = probe_rows();
    const RowBounds probe_bounds = rows.count;
    if (join_.parts.kernel == JoinKernel::kGroupedMark) {
      add_grouped_mark(rows);
    } else if (join_.parts.runs_in_duckdb() && join_.plan.passes == 1) {
      add_duckdb_join(rows);
    } else {
      add_join(rows, {.join = join_.id, .spec = spec(), .build = build_read_}, std::move(join_.parts.residual), types_,
               *join_.build.held);
    }
    rows.holds.push_back(join_.build.held);
    rows.placement = placement_;
    if (folds_matches_) {
      rows.unsettled_join = join_.id;
    }
    const adapt::JoinTraits& traits = adapt::traits(join_.parts.type);
    rows.count = {.least =
                      traits.keeps_unmatched_probe && join_.parts.type != JoinType::kAnti ? probe_bounds.least : 0};
    if (traits.one_per_probe) {
      rows.count.most = probe_bounds.most;
    }
    if (traits.settles_build && !traits.emits_pairs) {
      rows.count.most = join_.build.held->rows;
    }
    return rows;
  }

 private:
  Fragment probe_rows() {
    JoinInput& probe = join_.probe;
    if (!probe.held) {
      return planner_.settle(std::move(probe.rows));
    }
    return read_fragment(probe.held, {.scan = {.read = read_for(join_.plan, probe, JoinSide::kProbe, probe_is_single_)},
                                      .join = join_.id});
  }

  [[nodiscard]] JoinSpec spec() const {
    JoinSpec spec{.type = join_.parts.type,
                  .outputs = join_.parts.outputs,
                  .folds_matches = folds_matches_,
                  .build_is_empty = join_.build_is_empty,
                  .build_has_null_key = join_.build_has_null_key,
                  .second_match_is_error =
                      duckdb::Settings::Get<duckdb::ScalarSubqueryErrorOnMultipleRowsSetting>(planner_.client()),
                  .passes = join_.plan.passes,
                  .unit_bytes = planner_.settings().policy.target_partition_bytes};
    for (std::size_t k = 0; k < join_.probe.keys.size(); ++k) {
      spec.keys.push_back({.probe = join_.probe.keys[k].column,
                           .build = join_.build.keys[k].column,
                           .null_safe = join_.probe.keys[k].null_safe});
    }
    return spec;
  }

  void add_join(Fragment& rows, JoinStep step, ExpressionPtr residual, const Types& types,
                const StageOutput& build) const {
    std::string label =
        std::format("Join {}: {} {} with {}", join_.id, adapt::name(step.spec.type),
                    step.spec.keys.empty() ? "nested loop" : "hash", describe_read(build.id, step.build));
    OperatorPtr op = make_step(std::move(step), types, std::move(label));
    if (residual) {
      op->expressions.push_back(std::move(residual));
    }
    rows.add(std::move(op), ColumnSources(types.size()));
  }

  // The rows with a match or a preserved probe row, and then the build rows with no match.
  Fragment as_two_joins() {
    const StageOutputPtr& probe = join_.probe.held;
    const StageOutputPtr& build = join_.build.held;
    const bool is_spread = planner_.stages().segments() > 1;
    const auto read = [&](const StageOutputPtr& held, Motion motion) {
      return HoldRead{.hold = held->id, .routes = {{.motion = is_spread ? motion : Motion::kLocal}}};
    };
    JoinSpec left = spec();
    left.type = JoinType::kLeft;
    left.folds_matches = false;
    JoinSpec anti = left;
    anti.type = JoinType::kAnti;
    for (JoinOutput& output : anti.outputs) {
      output.from = output.from == From::kBuild ? From::kProbe : From::kNowhere;
    }
    ExpressionPtr mirrored = join_.parts.residual ? join_.parts.residual->Copy() : nullptr;
    if (mirrored) {
      swap_column_sides(mirrored, probe->types.size(), build->types.size());
    }

    std::vector<Fragment> branches;
    const auto add_branch = [&](const StageOutputPtr& dealt, const StageOutputPtr& copied, JoinSpec spec,
                                ExpressionPtr condition) {
      Fragment& rows = branches.emplace_back(
          read_fragment(dealt, {.scan = {.read = read(dealt, Motion::kRoundRobin)}, .join = join_.id}));
      add_join(rows, {.join = join_.id, .spec = std::move(spec), .build = read(copied, Motion::kBroadcast)},
               std::move(condition), types_, *copied);
      rows.placement = {};
      rows.count = {};
    };
    add_branch(probe, build, std::move(left), std::move(join_.parts.residual));
    add_branch(build, probe, std::move(anti), std::move(mirrored));
    return union_of(std::move(branches));
  }

  // Three lookups that are true or false, whatever is NULL, make the mark of a correlated IN.
  void add_grouped_mark(Fragment& rows) {
    const Column value = join_.probe.extras[0];
    const Column always_true = join_.probe.extras[1];
    const Column candidate = join_.build.extras[0];
    const Column candidate_is_null = join_.build.extras[1];
    const auto look_up = [&](JoinId id, std::optional<JoinKeyPair> key, ExpressionPtr residual) {
      JoinSpec lookup = spec();
      lookup.build_is_empty = true;
      lookup.build_has_null_key = false;
      if (key) {
        lookup.keys.push_back(*key);
      }
      Types types = rows.types();
      lookup.outputs.clear();
      for (Column c = 0; c < types.size(); ++c) {
        lookup.outputs.push_back({.from = From::kProbe, .column = c});
      }
      lookup.outputs.push_back({.from = From::kMark});
      types.emplace_back(LogicalType::BOOLEAN);
      add_join(rows, {.join = id, .spec = std::move(lookup), .build = build_read_}, std::move(residual), types,
               *join_.build.held);
      return column_ref(types, types.size() - 1);
    };

    const ExpressionType comparison = join_.parts.residual->GetExpressionType();
    const bool is_key = comparison == ExpressionType::COMPARE_EQUAL && can_be_key(rows.types()[value]);
    ExpressionPtr compared = duckdb::make_uniq<duckdb::BoundComparisonExpression>(
        comparison, column_ref(rows.types(), value),
        duckdb::make_uniq<duckdb::BoundReferenceExpression>(join_.build.types()[candidate],
                                                            rows.types().size() + candidate));
    ExpressionPtr has_match = is_key ? look_up(join_.id, JoinKeyPair{.probe = value, .build = candidate}, nullptr)
                                     : look_up(join_.id, std::nullopt, std::move(compared));
    ExpressionPtr group_has_rows = look_up(0, std::nullopt, nullptr);
    ExpressionPtr group_has_null = look_up(0, JoinKeyPair{.probe = always_true, .build = candidate_is_null}, nullptr);

    const auto both = [](ExpressionType type, ExpressionPtr a, ExpressionPtr b) -> ExpressionPtr {
      return duckdb::make_uniq<duckdb::BoundConjunctionExpression>(type, std::move(a), std::move(b));
    };
    ExpressionPtr is_unknown = both(
        ExpressionType::CONJUNCTION_OR, std::move(group_has_null),
        both(ExpressionType::CONJUNCTION_AND, std::move(group_has_rows), is_null(column_ref(rows.types(), value))));
    ExpressionPtr mark = both(
        ExpressionType::CONJUNCTION_OR, std::move(has_match),
        both(ExpressionType::CONJUNCTION_AND, std::move(is_unknown), constant(duckdb::Value(LogicalType::BOOLEAN))));
    Expressions columns;
    for (Column c = 0; c < types_.size(); ++c) {
      const JoinOutput& output = join_.parts.outputs[c];
      if (output.from == From::kProbe) {
        columns.push_back(column_ref(rows.types(), output.column));
      } else {
        columns.push_back(output.from == From::kMark ? mark->Copy() : constant(duckdb::Value(types_[c])));
      }
    }
    rows.project(std::move(columns));
  }

  void add_duckdb_join(Fragment& rows) {
    using Target = CountStep::Target;
    Fragment build = read_fragment(
        join_.build.held,
        {.scan = {.read = build_read_, .appends_row_ids = folds_matches_}, .join = join_.id, .side = JoinSide::kBuild});
    if (!folds_matches_) {
      build.keep_first_columns(join_.build.original_columns);
    }
    rows.keep_first_columns(join_.probe.original_columns);
    build.add_step(CountStep{.target = Target::kJoinBuild, .id = join_.id}, "");
    rows.add_step(CountStep{.target = Target::kJoinProbe, .id = join_.id}, "");
    const Column probe_columns = rows.types().size();

    auto& join = join_.op->Cast<duckdb::LogicalJoin>();
    if (join_.parts.kernel == JoinKernel::kAsof) {
      guard_asof_keys(planner_.client(), join.Cast<duckdb::LogicalComparisonJoin>());
    }
    if (folds_matches_) {
      // DuckDB finds the pairs and settles the probe rows. We settle the copied rows.
      join.join_type = join.join_type == duckdb::JoinType::OUTER ? duckdb::JoinType::LEFT : duckdb::JoinType::INNER;
      join.left_projection_map.clear();
      join.right_projection_map.clear();
    }
    rows.add(std::move(join_.op), ColumnSources(types_.size()));
    rows.plan->children.push_back(rows.absorb(std::move(build)));
    const std::string label = std::format("Join {}: {}, by DuckDB", join_.id, adapt::name(join_.parts.type));
    Step above = CountStep{.target = Target::kJoinOutput, .id = join_.id};
    if (folds_matches_) {
      above = JoinStep{.join = join_.id, .spec = spec(), .build = build_read_, .joined_probe_columns = probe_columns};
    }
    rows.add(make_step(std::move(above), types_, label), ColumnSources(types_.size()));
  }

  Planner& planner_;
  DecidedJoin join_;
  Types types_;
  Placement placement_;
  bool probe_is_single_;
  HoldRead build_read_;
  bool folds_matches_;
};

}  // namespace

Fragment assemble_join(Planner& planner, DecidedJoin join) { return Assembly(planner, std::move(join)).run(); }

Expressions grouped_mark_values(const Expression& comparison, JoinSide side, Column first) {
  const auto& operands = comparison.Cast<duckdb::BoundComparisonExpression>();
  Expressions values;
  values.push_back((side == JoinSide::kProbe ? operands.left : operands.right)->Copy());
  renumber_columns(values[0], [first](Column column) { return column - first; });
  values.push_back(side == JoinSide::kProbe ? constant(duckdb::Value::BOOLEAN(true)) : is_null(values[0]->Copy()));
  return values;
}

}  // namespace merganser
