#include "coordinator/join_lowering.h"

#include "adapt/decide.h"
#include "adapt/static_planner.h"
#include "coordinator/join_assembly.h"
#include "coordinator/runtime_filters.h"
#include "duckdb/planner/expression/list.hpp"

namespace merganser {
namespace {

using From = JoinOutput::From;

// Passes and the rewrite use our nested loop, which past this many pairs loses badly to a range join's sort.
constexpr double kMostPairsForLoop = 1e9;
constexpr double kAssumedStringBytes = 20;

double row_bytes(const Types& types) {
  double bytes = 0;
  for (const std::uint32_t width : column_widths(types)) bytes += width != 0 ? width : kAssumedStringBytes;
  return bytes;
}

class JoinLowering {
 public:
  JoinLowering(Lowering& lowering, OperatorPtr op, Demand& demand)
      : lowering_(lowering),
        runner_(lowering.runner()),
        policy_(runner_.settings().policy),
        profile_(runner_.join(lowering.id_of(*op))),
        demand_(demand),
        join_{.id = lowering.id_of(*op), .parts = take_apart(*op), .op = std::move(op)},
        estimates_{.build = static_cast<double>(join_.op->children[1]->estimated_cardinality) *
                            runner_.settings().estimate_scale,
                   .probe = static_cast<double>(join_.op->children[0]->estimated_cardinality)} {
    for (Column c = 0; c < join_.parts.outputs.size() && !join_.parts.runs_in_duckdb(); ++c) {
      if (!demand.wants(c)) join_.parts.outputs[c] = {};
    }
    profile_.estimated_build_rows = static_cast<std::uint64_t>(std::min(estimates_.build, 1e18));
    profile_.estimated_probe_rows = static_cast<std::uint64_t>(std::min(estimates_.probe, 1e18));
  }

  Fragment run() {
    InputRequest probe = request_for(From::kProbe);
    InputRequest build = request_for(From::kBuild);
    pass_filters(probe, build);
    const bool is_whole_table = hold_build(std::move(build));
    if (wants_filters() && join_.build.held->rows == 0 && !runner_.setup().explain_only) return skip_probe();
    lower_probe(std::move(probe), is_whole_table);
    renumber();
    decide();
    move();
    return assemble_join(lowering_, std::move(join_));
  }

 private:
  [[nodiscard]] const adapt::JoinTraits& traits() const { return adapt::traits(join_.parts.type); }
  [[nodiscard]] std::string purpose(const std::string& what) const {
    return what + " of join " + std::to_string(join_.id);
  }
  [[nodiscard]] bool wants_filters() const {
    return runner_.settings().runtime_filters && !traits().keeps_unmatched_probe;
  }
  // DuckDB's joins evaluate their keys again.
  [[nodiscard]] bool keys_are_fixed() const { return !join_.parts.runs_in_duckdb() || !join_.parts.is_volatile(); }
  [[nodiscard]] bool may_redistribute() const {
    return runner_.segments() > 1 && !join_.parts.keys.empty() && keys_are_fixed();
  }

  [[nodiscard]] InputRequest request_for(From side) const {
    const JoinParts& parts = join_.parts;
    const bool is_probe = side == From::kProbe;
    const Column first = is_probe ? 0 : join_.op->children[0]->types.size();
    InputRequest request;
    request.used.assign(join_.op->children[is_probe ? 0 : 1]->types.size(), parts.runs_in_duckdb());
    for (const JoinOutput& output : parts.outputs) {
      if (output.from == side) request.used[output.column] = true;
    }
    for (const KeyExpressions& key : parts.keys) {
      request.keys.push_back((is_probe ? key.probe : key.build)->Copy());
      request.null_safe.push_back(key.null_safe);
    }
    if (parts.kernel == JoinKernel::kGroupedMark) {
      request.extras = grouped_mark_values(*parts.residual, is_probe ? JoinSide::kProbe : JoinSide::kBuild, first);
    } else if (parts.residual) {
      for_each_column(*parts.residual, [&](Column column) {
        if (column >= first && column - first < request.used.size()) request.used[column - first] = true;
      });
    }
    return request;
  }

  // Removing a side's rows must not change the outcome of any row of the other.
  void pass_filters(InputRequest& probe, InputRequest& build) {
    const JoinParts& parts = join_.parts;
    ColumnSources to_probe(parts.outputs.size());
    ColumnSources to_build(parts.outputs.size());
    for (Column c = 0; c < parts.outputs.size(); ++c) {
      const auto [from, column] = parts.outputs[c];
      if (from == From::kProbe && !traits().settles_build) to_probe[c] = column;
      if (from == From::kBuild && !traits().settles_probe && parts.kernel != JoinKernel::kAsof) to_build[c] = column;
      if (from == From::kNowhere || from == From::kMark ||
          (parts.type != JoinType::kInner && parts.type != JoinType::kSemi))
        continue;
      for (const KeyExpressions& key : parts.keys) {
        if (source_column(from == From::kProbe ? *key.probe : *key.build) != column) continue;
        (from == From::kProbe ? to_build : to_probe)[c] = source_column(from == From::kProbe ? *key.build : *key.probe);
      }
    }
    std::vector<PushedFilter> for_build = demand_.filters;
    build.filters = take_filters(for_build, to_build);
    probe.filters = take_filters(demand_.filters, to_probe);
    std::erase_if(demand_.filters, [&](const PushedFilter& filter) { return to_build[filter.column].has_value(); });
  }

  // Returns whether nothing had thinned the side.
  bool hold_build(InputRequest request) {
    JoinInput& build = join_.build = lower_input(lowering_, std::move(join_.op->children[1]), std::move(request));
    const bool is_whole_table = build.rows.rows.exact() && build.rows.holds.empty();
    build.held = runner_.hold(std::move(build.rows),
                              {.keys = build.keys,
                               .bucketing = may_redistribute() ? Bucketing::kForRouting : Bucketing::kNone,
                               .observe_bounds = wants_filters(),
                               .observe_skew = may_redistribute() && policy_.skew_join},
                              purpose("build side"), Summarise::kYes);
    join_.build_is_empty = build.held->rows == 0;
    join_.build_has_null_key = build.held->null_key_rows > 0;
    return is_whole_table;
  }

  Fragment skip_probe() {
    const adapt::JoinPlan plan{
        .type = join_.parts.type, .keyed = !join_.parts.keys.empty(), .may_redistribute = may_redistribute()};
    profile_.planned = profile_.actual =
        adapt::name(adapt::plan_motion(policy_.planned_motion, plan, estimates_, runner_.segments()));
    profile_.reason = "the build side is empty, so the probe side was not read";
    demand_.filters.clear();
    return empty_fragment(join_.op->types);
  }

  void lower_probe(InputRequest request, bool build_is_whole_table) {
    std::vector<std::shared_ptr<const KeyFilterSpec>> filters(request.keys.size());
    if (wants_filters() && keys_are_fixed() && !filters.empty()) {
      // A filter on a computed key can only come after the scan, where it pays only by sparing a motion.
      FilterProspects prospects{
          .usable = {}, .build_is_whole_table = build_is_whole_table, .estimated_probe_rows = estimates_.probe};
      for (const ExpressionPtr& key : request.keys)
        prospects.usable.push_back(source_column(*key) || runner_.segments() > 1);
      filters = make_filters(runner_, *join_.build.held, prospects);
    }
    for (std::size_t k = 0; k < filters.size(); ++k) {
      const std::optional<Column> column = source_column(*request.keys[k]);
      if (filters[k] && column)
        request.filters.push_back({.join = join_.id, .spec = std::move(filters[k]), .column = *column});
    }
    JoinInput& probe = join_.probe = lower_input(lowering_, std::move(join_.op->children[0]), std::move(request));
    for (std::size_t k = 0; k < filters.size(); ++k) {
      if (filters[k])
        lowering_.add_filter(probe.rows, {.join = join_.id, .spec = filters[k], .column = probe.keys[k].column},
                             "a computed key");
    }
  }

  // From the children's columns to the inputs'.
  void renumber() {
    for (JoinOutput& output : join_.parts.outputs) {
      if (output.from == From::kProbe) output.column = join_.probe.column_of[output.column];
      if (output.from == From::kBuild) output.column = join_.build.column_of[output.column];
    }
    if (!join_.parts.residual || join_.parts.kernel == JoinKernel::kGroupedMark) return;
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
                         .bucket_count = join_.hashing.bucket_count};
    plan.motion = adapt::plan_motion(policy_.planned_motion, plan, estimates_, runner_.segments());
    return plan;
  }

  // Why no rule may touch this join, if none may.
  [[nodiscard]] std::optional<std::string> fixed_plan_reason(const adapt::JoinPlan& plan) const {
    const JoinParts& parts = join_.parts;
    if (runner_.setup().explain_only) return "planned from estimates";
    if (!plan.keyed && (parts.kernel == JoinKernel::kAsof || parts.kernel == JoinKernel::kOtherMark))
      return "this join can only be broadcast";
    if (parts.kernel == JoinKernel::kRange &&
        static_cast<double>(join_.build.held->rows) * estimates_.probe > kMostPairsForLoop) {
      return "a range join of this size sorts, and spills by itself";
    }
    return std::nullopt;
  }

  void decide() {
    if (may_redistribute()) join_.hashing = choose_hashing(join_.probe, join_.build);
    adapt::Verdict verdict{.plan = plan_from_estimates()};
    const std::optional<std::string> fixed = fixed_plan_reason(verdict.plan);
    profile_.planned = adapt::name(verdict.plan.motion);
    profile_.safe_case = join_.hashing.probe_placed;
    if (fixed) {
      verdict.reason = *fixed;
    } else {
      verdict = weigh(verdict.plan);
    }
    join_.plan = verdict.plan;
    if (join_.plan.swapped) swap_sides();
    record(verdict);
  }

  adapt::Verdict weigh(const adapt::JoinPlan& planned) {
    adapt::Policy policy = policy_;
    if (join_.parts.is_volatile()) policy.full_outer_rewrite_threshold = -1;  // it would test each pair twice
    JoinInput& probe = join_.probe;
    adapt::JoinEvidence evidence{.plan = planned,
                                 .cluster = runner_.cluster(),
                                 .build = join_.build.held->picture_or_null(),
                                 .probe_bounds = {.estimated_rows = probe.rows.estimated_rows,
                                                  .least_rows = probe.rows.rows.least,
                                                  .most_rows = probe.rows.rows.most,
                                                  .row_bytes = row_bytes(probe.types())}};
    profile_.summary_lost = evidence.build == nullptr;
    std::optional<SamplePlan> sample = may_redistribute() ? plan_sample(probe.rows, runner_.segments()) : std::nullopt;
    if (sample) evidence.probe_bounds.source_rows = sample->source_rows;
    adapt::Verdict verdict = adapt::decide(policy, evidence);
    if (sample && verdict.sample_probe_first) {
      evidence.probe_bounds.sampled_rows =
          runner_.estimate_rows(probe.rows, std::move(*sample), purpose("sample of the probe side"));
      verdict = adapt::decide(policy, evidence);
    }
    if (!verdict.hold_probe_first) return verdict;

    probe.held = runner_.hold(std::move(probe.rows),
                              {.keys = hashed_key_columns(probe, join_.hashing),
                               .bucketing = may_redistribute() ? Bucketing::kForRouting : Bucketing::kNone,
                               .observe_skew = may_redistribute() && policy_.skew_join && planned.may_split},
                              purpose("probe side"), Summarise::kYes);
    evidence.probe_held = true;
    evidence.probe = probe.held->picture_or_null();
    profile_.summary_lost |= evidence.probe == nullptr;
    return adapt::decide(policy, evidence);
  }

  void swap_sides() {
    JoinParts& parts = join_.parts;
    if (parts.residual) swap_column_sides(parts.residual, join_.probe.types().size(), join_.build.types().size());
    for (JoinOutput& output : parts.outputs) {
      if (output.from != From::kNowhere) output.from = output.from == From::kProbe ? From::kBuild : From::kProbe;
    }
    parts.type = adapt::swapped(parts.type);
    std::swap(join_.probe, join_.build);
    std::swap(join_.hashing.probe_placed, join_.hashing.build_placed);
    std::swap(profile_.estimated_probe_rows, profile_.estimated_build_rows);
  }

  void record(const adapt::Verdict& verdict) {
    profile_.type = adapt::name(join_.parts.type);
    profile_.actual = adapt::name(verdict.plan.motion);
    profile_.rules = verdict.rules;
    profile_.reason = verdict.reason;
    profile_.would_change = verdict.would_change;
    profile_.broadcast_ms = verdict.broadcast_ms;
    profile_.redistribute_ms = verdict.redistribute_ms;
    profile_.switch_factor = policy_.switch_factor;
    for (const adapt::HotKey& key : verdict.plan.hot_keys) {
      profile_.hot_keys.push_back({.key = key.label,
                                   .probe_share = key.probe_share,
                                   .build_share = key.build_share,
                                   .copied_side = key.copy_probe ? "probe" : "build"});
    }
    if (runner_.setup().explain_only) return;
    profile_.build_rows = join_.build.held->rows;
    profile_.build_bytes = join_.build.held->bytes;
    if (join_.probe.held) runner_.set_probe_rows(join_.id, join_.probe.held->rows);
  }

  // Leaves each side in a hold from which the verdict's motion can be read, or streaming where it stays.
  void move() {
    for (const JoinSide side : {JoinSide::kBuild, JoinSide::kProbe}) {
      JoinInput& input = side == JoinSide::kBuild ? join_.build : join_.probe;
      std::optional<HoldSpec> spec = recut_for(join_.plan, join_.hashing, input, side);
      if (!spec) continue;
      const std::string what = std::string(input.held ? "new buckets for the " : "") +
                               (side == JoinSide::kBuild ? "build side" : "probe side");
      input.held =
          runner_.hold(input.held ? read_in_place(input.held) : std::move(input.rows), std::move(*spec), purpose(what));
    }
  }

  Lowering& lowering_;
  StageRunner& runner_;
  const adapt::Policy& policy_;
  JoinProfile& profile_;
  Demand& demand_;
  DecidedJoin join_;
  adapt::RowEstimates estimates_;
};

}  // namespace

Fragment lower_join(Lowering& lowering, OperatorPtr join, Demand& demand) {
  return JoinLowering(lowering, std::move(join), demand).run();
}

}  // namespace merganser
