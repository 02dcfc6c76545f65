#include "planner/join/plan_join.h"

#include "adapt/decide.h"
#include "adapt/static_planner.h"
#include "duckdb/planner/expression/list.hpp"
#include "planner/join/join_assembly.h"
#include "planner/region/region_operators.h"
#include "planner/runtime_filters.h"

namespace merganser {
namespace {

using From = JoinOutput::From;

// Passes and the rewrite use our nested loop, which past this many pairs loses badly to a range join's sort.
constexpr double kMostPairsForLoop = 1e9;

constexpr double kRowsOfADearFilter = 1e6;

JoinId id_of(const Planner& planner, Operator& join) {
  const OrderedJoin* ordered = OrderedJoin::from(join);
  return ordered != nullptr ? ordered->id : planner.id_of(join);
}

JoinParts take_parts(Operator& join) {
  OrderedJoin* ordered = OrderedJoin::from(join);
  return ordered != nullptr ? std::move(ordered->parts) : take_apart(join);
}

adapt::RowEstimates estimates_for(Operator& join, const Settings& settings) {
  adapt::RowEstimates rows{.build = static_cast<double>(join.children[1]->estimated_cardinality),
                           .probe = static_cast<double>(join.children[0]->estimated_cardinality)};
  if (const OrderedJoin* ordered = OrderedJoin::from(join)) {
    rows = ordered->planner_estimates.value_or(rows);
  }
  rows.build *= settings.estimate_scale;
  return rows;
}

class JoinPlanner {
 public:
  JoinPlanner(Planner& planner, OperatorPtr op, Demand& demand)
      : planner_(planner),
        stages_(planner.stages()),
        policy_(planner_.settings().policy),
        demand_(demand),
        join_{.id = id_of(planner, *op), .parts = take_parts(*op), .op = std::move(op)},
        estimates_(estimates_for(*join_.op, planner_.settings())) {
    for (Column c = 0; c < join_.parts.outputs.size() && !join_.parts.runs_in_duckdb(); ++c) {
      if (!demand.wants(c)) {
        join_.parts.outputs[c] = {};
      }
    }
    later_motion_ = find_later_motion();
    planner_.listener().join_estimated(join_.id, estimates_);
  }

  Fragment run() {
    InputRequest probe = request_for(From::kProbe);
    InputRequest build = request_for(From::kBuild);
    JoinFilters passed = pass_through_join(join_.parts, demand_.filters);
    probe.filters = std::move(passed.probe);
    build.filters = std::move(passed.build);
    const bool is_whole_table = hold_build(std::move(build));
    if (wants_filters() && join_.build.held->is_known_empty()) {
      return skip_probe();
    }
    plan_probe(std::move(probe), is_whole_table);
    renumber();
    decide();
    move();
    return assemble_join(planner_, std::move(join_));
  }

 private:
  [[nodiscard]] const adapt::JoinTraits& traits() const { return adapt::traits(join_.parts.type); }
  [[nodiscard]] std::string purpose(const std::string& what) const {
    return what + " of join " + std::to_string(join_.id);
  }
  [[nodiscard]] bool wants_filters() const {
    return planner_.settings().runtime_filters && !traits().keeps_unmatched_probe;
  }
  [[nodiscard]] bool makes_filters() const {
    const OrderedJoin* ordered = OrderedJoin::from(*join_.op);
    return wants_filters() && (ordered == nullptr || !ordered->builds_on_held_input);
  }
  [[nodiscard]] bool would_repeat_filter(std::size_t key) const {
    const OrderedJoin* ordered = OrderedJoin::from(*join_.op);
    if (ordered == nullptr) {
      return false;
    }
    const auto& [rows_that_filtered, probe_values] = ordered->key_histories[key];
    const auto rows = static_cast<double>(join_.build.held->rows);
    // An input's filter has gone ahead, and the joins within the build side have taken few keys away since.
    if (rows_that_filtered && rows > *rows_that_filtered / 2) {
      return true;
    }
    // The probe side has filtered the build side, which is left with about one row for each of the probe side's keys.
    return probe_values && rows > kRowsOfADearFilter && std::abs(rows - *probe_values) < *probe_values / 4;
  }
  // DuckDB's joins evaluate their keys again.
  [[nodiscard]] bool keys_are_fixed() const { return !join_.parts.runs_in_duckdb() || !join_.parts.is_volatile(); }
  [[nodiscard]] bool may_redistribute() const {
    return stages_.segments() > 1 && !join_.parts.keys.empty() && keys_are_fixed();
  }

  // Rows that this join has hashed are together by any columns that include all of its keys.
  [[nodiscard]] std::optional<adapt::LaterMotion> find_later_motion() const {
    const JoinParts& parts = join_.parts;
    const auto is_wanted = [&](const KeyExpressions& key) {
      return std::ranges::any_of(demand_.together_by, [&](Column wanted) {
        const auto [from, column] = parts.outputs[wanted];
        return (from == From::kProbe && !traits().keeps_unmatched_build && source_column(*key.probe) == column) ||
               (from == From::kBuild && !traits().keeps_unmatched_probe && source_column(*key.build) == column);
      });
    };
    if (parts.keys.empty() || !std::ranges::all_of(parts.keys, is_wanted)) {
      return std::nullopt;
    }
    Types moved;
    for (Column c = 0; c < parts.outputs.size(); ++c) {
      if (parts.outputs[c].from != From::kNowhere) {
        moved.push_back(join_.op->types[c]);
      }
    }
    return adapt::LaterMotion{.row_bytes = assumed_row_bytes(moved), .moves_groups = demand_.is_grouped};
  }

  // Tells the joins within the probe side which placement would spare this join a motion.
  [[nodiscard]] std::vector<Column> probe_placement_wanted(const Expressions& probe_keys) const {
    const adapt::JoinPlan plan{.type = join_.parts.type, .may_redistribute = may_redistribute()};
    const adapt::RowEstimates rows{.build = static_cast<double>(join_.build.held->rows), .probe = estimates_.probe};
    std::vector<Column> columns;
    if (!may_redistribute() ||
        adapt::plan_motion(policy_.planned_motion, plan, rows, stages_.segments()) != Motion::kRedistribute) {
      return columns;
    }
    for (const ExpressionPtr& key : probe_keys) {
      if (const std::optional<Column> column = source_column(*key)) {
        columns.push_back(*column);
      }
    }
    return columns;
  }

  [[nodiscard]] InputRequest request_for(From side) const {
    const JoinParts& parts = join_.parts;
    const bool is_probe = side == From::kProbe;
    const Column first = is_probe ? 0 : join_.op->children[0]->types.size();
    InputRequest request;
    request.used.assign(join_.op->children[is_probe ? 0 : 1]->types.size(), parts.runs_in_duckdb());
    for (const JoinOutput& output : parts.outputs) {
      if (output.from == side) {
        request.used[output.column] = true;
      }
    }
    for (const KeyExpressions& key : parts.keys) {
      request.keys.push_back((is_probe ? key.probe : key.build)->Copy());
      request.null_safe.push_back(key.null_safe);
    }
    if (parts.kernel == JoinKernel::kGroupedMark) {
      request.extras = grouped_mark_values(*parts.residual, is_probe ? JoinSide::kProbe : JoinSide::kBuild, first);
    } else if (parts.residual) {
      for_each_column(*parts.residual, [&](Column column) {
        if (column >= first && column - first < request.used.size()) {
          request.used[column - first] = true;
        }
      });
    }
    return request;
  }

  // Returns whether nothing had thinned the side.
  bool hold_build(InputRequest request) {
    JoinInput& build = join_.build = plan_input(planner_, std::move(join_.op->children[1]), std::move(request));
    const bool is_whole_table = build.rows.count.exact() && build.rows.holds.empty();
    build.held = stages_.hold(std::move(build.rows),
                              {.keys = build.keys,
                               .bucketing = may_redistribute() ? Bucketing::kForRouting : Bucketing::kNone,
                               .observe_bounds = makes_filters(),
                               .observe_skew = may_redistribute() && policy_.skew_join},
                              purpose("build side"), Summarise::kYes);
    join_.build_is_empty = build.held->rows == 0;
    join_.build_has_null_key = build.held->null_key_rows > 0;
    return is_whole_table;
  }

  Fragment skip_probe() {
    const adapt::JoinPlan plan{
        .type = join_.parts.type, .keyed = !join_.parts.keys.empty(), .may_redistribute = may_redistribute()};
    planner_.listener().join_left_as_planned(
        join_.id, adapt::plan_motion(policy_.planned_motion, plan, estimates_, stages_.segments()),
        "the build side is empty, so the probe side was not read");
    demand_.filters.clear();
    return empty_fragment(join_.op->types);
  }

  // Returns a filter for each key, or null where the key has none.
  std::vector<std::shared_ptr<const KeyFilterSpec>> filters_for(const Expressions& probe_keys, bool is_whole_table) {
    std::vector<std::shared_ptr<const KeyFilterSpec>> by_key(probe_keys.size());
    const StageOutput& build = *join_.build.held;
    const auto* bounds = build.summary ? build.summary->total.find<adapt::KeyBounds>() : nullptr;
    if (!makes_filters() || !keys_are_fixed() || bounds == nullptr) {
      return by_key;
    }
    std::vector<std::size_t> usable;
    std::vector<FilterSource> sources;
    for (std::size_t k = 0; k < probe_keys.size(); ++k) {
      // A filter on a computed key can only come after the scan, where it pays only by sparing a motion.
      if (!source_column(*probe_keys[k]) && stages_.segments() == 1) {
        continue;
      }
      if (would_repeat_filter(k)) {
        continue;
      }
      usable.push_back(k);
      sources.push_back({.key = build.spec.keys[k],
                         .bounds = bounds->columns.at(k),
                         .key_count = build.rows,
                         .is_whole_table = is_whole_table,
                         .rows_to_filter = estimates_.probe});
    }
    const auto filters = make_filters(stages_, build, sources);
    for (std::size_t f = 0; f < filters.size(); ++f) {
      by_key[usable[f]] = filters[f];
    }
    return by_key;
  }

  void plan_probe(InputRequest request, bool build_is_whole_table) {
    request.together_by = probe_placement_wanted(request.keys);
    auto filters = filters_for(request.keys, build_is_whole_table);
    const auto origin = std::make_shared<const FilterOrigin>("join " + std::to_string(join_.id), join_.id);
    for (std::size_t k = 0; k < filters.size(); ++k) {
      const std::optional<Column> column = source_column(*request.keys[k]);
      if (filters[k] && column) {
        request.filters.push_back({.origin = origin, .spec = std::move(filters[k]), .column = *column});
      }
    }
    JoinInput& probe = join_.probe = plan_input(planner_, std::move(join_.op->children[0]), std::move(request));
    for (std::size_t k = 0; k < filters.size(); ++k) {
      if (!filters[k]) {
        continue;
      }
      planner_.add_filter(probe.rows, {.origin = origin, .spec = filters[k], .column = probe.keys[k].column},
                          "a computed key");
    }
  }

  // The parts name the children's columns so far. This makes them name the inputs'.
  void renumber() {
    for (JoinOutput& output : join_.parts.outputs) {
      if (output.from == From::kProbe) {
        output.column = join_.probe.column_of[output.column];
      }
      if (output.from == From::kBuild) {
        output.column = join_.build.column_of[output.column];
      }
    }
    if (!join_.parts.residual || join_.parts.kernel == JoinKernel::kGroupedMark) {
      return;
    }
    const Column before = join_.probe.original_columns;
    const Column after = join_.probe.types().size();
    renumber_columns(join_.parts.residual, [&](Column column) {
      return column < before ? join_.probe.column_of[column] : after + join_.build.column_of[column - before];
    });
  }

  [[nodiscard]] adapt::JoinPlan plan_from_estimates() const {
    const bool is_ours = !join_.parts.runs_in_duckdb();
    adapt::JoinPlan plan{.type = join_.parts.type,
                         .keyed = !join_.parts.keys.empty(),
                         .may_redistribute = may_redistribute(),
                         .may_swap = is_ours,
                         .may_split = join_.hashing.uses_all_keys,
                         .feeds_grouping = demand_.is_grouped,
                         .probe_placed = join_.hashing.probe_placed,
                         .build_placed = join_.hashing.build_placed,
                         .bucket_count = join_.hashing.bucket_count,
                         .later_motion = later_motion_};
    plan.motion = adapt::plan_motion(policy_.planned_motion, plan, estimates_, stages_.segments());
    return plan;
  }

  // Says why no rule may touch this join, if none may.
  [[nodiscard]] std::optional<std::string> fixed_plan_reason(const adapt::JoinPlan& plan) const {
    const JoinParts& parts = join_.parts;
    if (!join_.build.held->is_counted) {
      return "planned from estimates";
    }
    if (!plan.keyed && (parts.kernel == JoinKernel::kAsof || parts.kernel == JoinKernel::kOtherMark)) {
      return "this join can only be broadcast";
    }
    if (parts.kernel == JoinKernel::kRange &&
        static_cast<double>(join_.build.held->rows) * estimates_.probe > kMostPairsForLoop) {
      return "a range join of this size sorts, and spills by itself";
    }
    return std::nullopt;
  }

  void decide() {
    if (may_redistribute()) {
      join_.hashing = choose_hashing(join_.probe, join_.build);
    }
    const adapt::JoinPlan planned = plan_from_estimates();
    JoinDecision decision{
        .planned = planned.motion, .switch_factor = policy_.switch_factor, .probe_was_placed = planned.probe_placed};
    const std::optional<std::string> fixed = fixed_plan_reason(planned);
    decision.verdict = fixed ? adapt::Verdict{.plan = planned, .reason = *fixed} : weigh(planned);
    decision.summary_lost = !fixed && (!join_.build.held->summary || (join_.probe.held && !join_.probe.held->summary));
    join_.plan = decision.verdict.plan;
    if (join_.plan.swapped) {
      swap_sides();
    }
    decision.type = join_.parts.type;
    decision.build = join_.build.held.get();
    decision.probe = join_.probe.held.get();
    planner_.listener().join_decided(join_.id, decision);
  }

  adapt::Verdict weigh(const adapt::JoinPlan& planned) {
    adapt::Policy policy = policy_;
    if (join_.parts.is_volatile()) {
      policy.full_outer_rewrite_threshold = -1;  // it would test each pair twice
    }
    JoinInput& probe = join_.probe;
    adapt::JoinEvidence evidence{.plan = planned,
                                 .cluster = stages_.cluster(),
                                 .build = join_.build.held->summary_or_null(),
                                 .probe_bounds = {.estimated_rows = probe.rows.estimated_rows,
                                                  .least_rows = probe.rows.count.least,
                                                  .most_rows = probe.rows.count.most,
                                                  .row_bytes = assumed_row_bytes(probe.types())}};
    std::optional<SamplePlan> sample = may_redistribute() ? plan_sample(probe.rows, stages_.segments()) : std::nullopt;
    if (sample) {
      evidence.probe_bounds.source_rows = sample->source_rows;
    }
    adapt::Verdict verdict = adapt::decide(policy, evidence);
    if (sample && verdict.sample_probe_first) {
      evidence.probe_bounds.sampled_rows =
          stages_.sample(probe.rows, std::move(*sample), {}, purpose("sample of the probe side")).estimated_rows;
      verdict = adapt::decide(policy, evidence);
    }
    if (!verdict.hold_probe_first) {
      return verdict;
    }

    probe.held = stages_.hold(std::move(probe.rows),
                              {.keys = hashed_key_columns(probe, join_.hashing),
                               .bucketing = may_redistribute() ? Bucketing::kForRouting : Bucketing::kNone,
                               .observe_skew = may_redistribute() && policy_.skew_join && planned.may_split},
                              purpose("probe side"), Summarise::kYes);
    evidence.probe_held = true;
    evidence.probe = probe.held->summary_or_null();
    return adapt::decide(policy, evidence);
  }

  void swap_sides() {
    JoinParts& parts = join_.parts;
    if (parts.residual) {
      swap_column_sides(parts.residual, join_.probe.types().size(), join_.build.types().size());
    }
    for (JoinOutput& output : parts.outputs) {
      if (output.from != From::kNowhere) {
        output.from = output.from == From::kProbe ? From::kBuild : From::kProbe;
      }
    }
    parts.type = adapt::swapped(parts.type);
    std::swap(join_.probe, join_.build);
    std::swap(join_.hashing.probe_placed, join_.hashing.build_placed);
  }

  // Leaves each side in a hold from which the verdict's motion can be read, or streaming where it stays.
  void move() {
    for (const JoinSide side : {JoinSide::kBuild, JoinSide::kProbe}) {
      JoinInput& input = side == JoinSide::kBuild ? join_.build : join_.probe;
      std::optional<HoldSpec> spec = recut_for(join_.plan, join_.hashing, input, side);
      if (!spec) {
        continue;
      }
      const std::string what = std::string(input.held ? "new buckets for the " : "") +
                               (side == JoinSide::kBuild ? "build side" : "probe side");
      input.held =
          stages_.hold(input.held ? read_in_place(input.held) : std::move(input.rows), std::move(*spec), purpose(what));
    }
  }

  Planner& planner_;
  Stages& stages_;
  const adapt::Policy& policy_;
  Demand& demand_;
  DecidedJoin join_;
  adapt::RowEstimates estimates_;
  std::optional<adapt::LaterMotion> later_motion_;
};

}  // namespace

Fragment plan_join(Planner& planner, OperatorPtr join, Demand& demand) {
  return JoinPlanner(planner, std::move(join), demand).run();
}

}  // namespace merganser
