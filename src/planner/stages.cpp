#include "planner/stages.h"

#include "exec/exchange/compression.h"
#include "exec/join/match_bitmap.h"
#include "stage/description.h"
#include "duck/serialization.h"

namespace merganser {
namespace {

// The ids of counters follow those of any join.
constexpr JoinId kFirstCounter = JoinId{1} << 31;

// Whether rows that were held as `made` can stand in for the same rows held as `wanted`.
bool serves(const HoldSpec& made, const HoldSpec& wanted) {
  const auto splits_keys = [](const HoldSpec& spec) {
    return !spec.copied_hashes.empty() || !spec.dealt_hashes.empty();
  };
  return !wanted.keys.empty() && made.keys == wanted.keys && made.bucketing == wanted.bucketing && !splits_keys(made) &&
         !splits_keys(wanted) && !wanted.ordered && wanted.sketched.empty() &&
         (made.observe_bounds || !wanted.observe_bounds) && (made.observe_skew || !wanted.observe_skew);
}

// Gives each filter that the plan uses one place in the stage's message.
std::vector<KeyFilterSpec> number_filters(Fragment& fragment) {
  std::vector<const KeyFilterSpec*> specs;
  const auto number = [&](FilterUse& use) {
    const KeyFilterSpec* spec = fragment.filters.at(use.use).get();
    use.filter = std::ranges::find(specs, spec) - specs.begin();
    if (use.filter == specs.size()) specs.push_back(spec);
  };
  for_each_step(*fragment.plan, [&](LogicalStep& op) {
    if (auto* scan = std::get_if<ScanStep>(&op.step)) std::ranges::for_each(scan->filters, number);
    if (auto* filter = std::get_if<FilterStep>(&op.step)) number(filter->filter);
  });
  std::vector<KeyFilterSpec> copies;
  copies.reserve(specs.size());
  for (const KeyFilterSpec* spec : specs) copies.push_back(*spec);
  return copies;
}

FoldedMatches fold_matches(JoinId join, const std::vector<Done>& facts) {
  MatchBitmap matched_anywhere;
  for (const Done& done : facts) {
    for (const JoinReport& report : done.joins) {
      if (report.join == join) matched_anywhere.fold(report.matches);
    }
  }
  return {.join = join, .words = matched_anywhere.words()};
}

std::string kinds_of(const KeyFilterSpec& filter) {
  std::string kinds;
  const auto add = [&](bool present, const char* kind) {
    if (present) kinds += (kinds.empty() ? "" : ", ") + std::string(kind);
  };
  add(filter.bounds || filter.prefix_bounds, "bounds");
  add(!filter.in_list.empty(), "in list");
  add(filter.bits == FilterBits::kBitmap, "bitmap");
  add(filter.bits == FilterBits::kBloom, "bloom");
  return kinds;
}

}  // namespace

StageRunner::StageRunner(Dispatcher& dispatcher, QueryId query, StatementSetup setup)
    : dispatcher_(dispatcher),
      query_(query),
      setup_(std::move(setup)),
      cluster_{.segments = dispatcher.segment_count(), .costs = setup_.settings.costs} {}

adapt::Cluster StageRunner::cluster() {
  adapt::Cluster cluster = cluster_;
  std::optional<double> bandwidth = settings().link_bandwidth;
  if (!bandwidth && !setup_.explain_only) bandwidth = dispatcher_.link_bandwidth();
  outcome_.profile.link_bandwidth = cluster.link_bandwidth = bandwidth.value_or(cluster.link_bandwidth);
  return cluster;
}

double StageRunner::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

std::shared_ptr<StageOutput> StageRunner::new_held(Types types, const std::string& purpose, std::string plan) {
  std::vector<StageProfile>& stages = outcome_.profile.stages;
  const auto stage = static_cast<std::uint32_t>(stages.size() + 1);
  stages.push_back({.number = stage,
                    .purpose = purpose,
                    .plan = std::move(plan),
                    .start_seconds = seconds(),
                    .rows_per_segment = {}});
  {
    const std::scoped_lock lock(progress_mutex_);
    progress_ = {.stage = static_cast<int>(stage), .description = purpose};
  }
  return {new StageOutput{.id = (query_ << 32) | stage, .stage = stage, .types = std::move(types)},
          [released = released_](const StageOutput* held) {
            const std::unique_ptr<const StageOutput> owned(held);
            const std::scoped_lock lock(released->mutex);
            released->holds.push_back(held->id);
          }};
}

Replies StageRunner::run(std::uint32_t stage, Summarise summarise, decltype(Command::work) work) {
  has_begun_ = true;
  if (interrupted_) throw duckdb::InterruptException();
  Command command{
      .query = query_,
      .stage = stage,
      .force_spill = settings().debug_force_spill,
      .compress_replies = stage > 1 && cluster().link_bandwidth < kSlowLinkBytesPerSecond,
      .wants_summary = summarise == Summarise::kYes,
      .fault = settings().debug_fault_stage.value_or(stage) == stage ? settings().debug_fault : DebugFault::kNone,
      .work = std::move(work)};
  {
    const std::scoped_lock lock(released_->mutex);
    command.released = std::exchange(released_->holds, {});
  }
  Replies replies = dispatcher_.run(std::move(command), setup_.session_statements,
                                    std::chrono::milliseconds(settings().feedback_timeout_ms));
  outcome_.profile.feedback_bytes += replies.summary_bytes;
  cluster_.threads = static_cast<int>(std::ranges::min(replies.facts, {}, &Done::threads).threads);
  cluster_.table_memory = std::ranges::min(replies.facts, {}, &Done::table_memory).table_memory;
  return replies;
}

RunStage StageRunner::stage_for(Fragment& fragment, const StageOutput& output) {
  RunStage stage{.filters = number_filters(fragment), .output = output.id, .spec = output.spec};
  stage.plan = serialize_plan(*fragment.plan);
  for (const KeyFilterSpec& filter : stage.filters) {
    outcome_.profile.feedback_bytes += segments() * (sizeof filter + (filter.words.size() * sizeof(std::uint64_t)));
  }
  return stage;
}

StageOutputPtr StageRunner::hold(Fragment fragment, HoldSpec spec, const std::string& purpose, Summarise summarise) {
  if (StageOutputPtr earlier = fragment.whole_hold(); earlier && serves(earlier->spec, spec)) return earlier;
  if (segments() > 1) fragment.guard_single();
  const std::shared_ptr<StageOutput> held = new_held(fragment.types(), purpose, describe_plan(*fragment.plan));
  held->spec = std::move(spec);
  held->placement = fragment.placement;
  held->rows = static_cast<std::uint64_t>(std::min(fragment.estimated_rows, 1e18));
  if (setup_.explain_only) return held;

  RunStage stage = stage_for(fragment, *held);
  if (fragment.unsettled_join) {
    const std::vector<Done> facts = run(held->stage, Summarise::kNo, stage).facts;
    record(facts, *held);
    record_joins(facts);
    stage.settle = fold_matches(*fragment.unsettled_join, facts);
    outcome_.profile.feedback_bytes += segments() * stage.settle->words.size() * sizeof(MatchWord);
  }
  Replies replies = run(held->stage, summarise, std::move(stage));
  record(replies.facts, *held);
  record_joins(replies.facts);
  held->picture = std::move(replies.picture);
  return held;
}

StageRunner::Sample StageRunner::sample(Fragment& fragment, SamplePlan plan, std::vector<Column> sketched,
                                        const std::string& purpose) {
  const std::shared_ptr<StageOutput> held = new_held(fragment.types(), purpose, describe_plan(*fragment.plan));
  held->spec.sketched = std::move(sketched);
  plan.swap_scans();
  RunStage stage = stage_for(fragment, *held);
  plan.swap_scans();
  Replies replies = run(held->stage, held->spec.sketched.empty() ? Summarise::kNo : Summarise::kYes, std::move(stage));
  record(replies.facts, *held);
  held->picture = std::move(replies.picture);
  const double scale = static_cast<double>(plan.source_rows) / static_cast<double>(plan.sampled_rows);
  return {.estimated_rows = static_cast<double>(held->rows) * scale, .held = held};
}

void StageRunner::record(const std::vector<Done>& facts, StageOutput& held) {
  StageProfile& stage = outcome_.profile.stages.back();
  stage.seconds = seconds() - stage.start_seconds;
  stage.rows_per_segment.clear();
  stage.cpu_seconds.resize(facts.size());
  held.rows = held.null_key_rows = held.bytes = 0;
  for (std::size_t segment = 0; segment < facts.size(); ++segment) {
    const Done& done = facts[segment];
    stage.rows_per_segment.push_back(done.rows);
    stage.cpu_seconds[segment] += done.cpu_seconds;
    held.rows += done.rows;
    held.null_key_rows += done.null_key_rows;
    held.bytes += done.bytes;
  }
  stage.bytes = held.bytes;
}

void StageRunner::record_joins(const std::vector<Done>& facts) {
  for (std::size_t segment = 0; segment < facts.size(); ++segment) {
    const Done& done = facts[segment];
    for (const JoinReport& report : done.joins) {
      if (report.join >= kFirstCounter) {
        *counters_.at(report.join - kFirstCounter) += report.counts.output_rows;
        continue;
      }
      JoinProfile& profile = join(report.join);
      if (!joins_[report.join - 1].probe_rows_are_known) profile.probe_rows += report.counts.probe_rows;
      profile.input_rows_per_segment[segment] += report.counts.build_rows + report.counts.probe_rows;
      profile.output_rows_per_segment[segment] += report.counts.output_rows;
      profile.build_bytes_moved += report.build_bytes_moved;
      profile.probe_bytes_moved += report.probe_bytes_moved;
      profile.table_bytes = std::max(profile.table_bytes, report.counts.table_bytes);
      profile.build_seconds = std::max(profile.build_seconds, report.counts.build_seconds);
      profile.passes = std::max(profile.passes, report.counts.tables);
      outcome_.profile.feedback_bytes += report.matches.size() * sizeof(MatchWord);
    }
    for (const auto& [use, counts] : done.filters) {
      FilterProfile& profile = filter_uses_.at(use).second;
      profile.rows_tested += counts.rows_tested;
      profile.rows_removed += counts.rows_removed;
      profile.row_groups += counts.row_groups;
      profile.row_groups_removed += counts.row_groups_removed;
      profile.switched_off |= counts.switched_off;
    }
  }
}

std::shared_ptr<Hold> StageRunner::make_input(const Types& types) {
  if (!has_begun_) run(0, Summarise::kNo, StartOnly{});
  return std::make_shared<Hold>(types, 0, first_segment().memory());
}

StageOutputPtr StageRunner::adopt_input(std::shared_ptr<Hold> rows, const Types& types, double estimated_rows) {
  const std::shared_ptr<StageOutput> held = new_held(types, "rows of the coordinator", "On the coordinator");
  held->placement = on_first_segment();
  held->spec.ordered = true;
  held->rows = rows ? rows->sizes().rows : static_cast<std::uint64_t>(estimated_rows);
  if (!rows) return held;
  StageProfile& stage = outcome_.profile.stages.back();
  stage.rows_per_segment.resize(segments());
  stage.rows_per_segment[0] = held->rows;
  stage.bytes = held->bytes = rows->sizes().wire_bytes;
  first_segment().exchange().put(held->id, std::move(rows));
  return held;
}

std::optional<std::vector<std::vector<std::uint64_t>>> StageRunner::fill_filters(const StageOutput& held,
                                                                                 std::vector<FilterRequest> requests) {
  const Replies replies =
      run(held.stage, Summarise::kYes, FillFilters{.hold = held.id, .requests = std::move(requests)});
  const auto* filled = replies.picture ? replies.picture->total.find<adapt::BloomFilters>() : nullptr;
  return filled != nullptr ? std::optional(filled->words) : std::nullopt;
}

void StageRunner::write_files(const StageOutput& held, const WriteRequest& request) {
  const std::shared_ptr<StageOutput> nothing = new_held({}, "files", "Write stage " + std::to_string(held.stage));
  if (setup_.explain_only) return;
  Replies replies = run(nothing->stage, Summarise::kNo,
                        WriteFiles{.hold = held.id, .request = wire::encode(request), .hold_is_empty = held.rows == 0});
  for (Done& done : replies.facts) {
    for (WrittenFile& file : wire::decode<std::vector<WrittenFile>>(done.written)) {
      done.rows += file.rows;
      outcome_.written.push_back(std::move(file));
    }
  }
  record(replies.facts, *nothing);
}

JoinId StageRunner::add_join() {
  JoinProfile& profile = joins_.emplace_back().profile;
  if (!setup_.explain_only) {
    profile.input_rows_per_segment.resize(segments());
    profile.output_rows_per_segment.resize(segments());
  }
  return joins_.size();
}

void StageRunner::set_probe_rows(JoinId id, std::uint64_t rows) {
  join(id).probe_rows = rows;
  joins_[id - 1].probe_rows_are_known = true;
}

std::uint32_t StageRunner::add_filter_use(const PushedFilter& filter, std::string target) {
  filter_uses_.emplace_back(filter.origin, FilterProfile{.target = std::move(target), .kinds = kinds_of(*filter.spec)});
  return filter_uses_.size() - 1;
}

CountStep StageRunner::count_into(std::uint64_t& total) {
  counters_.push_back(&total);
  return {.join = static_cast<JoinId>(kFirstCounter + counters_.size() - 1)};
}

void StageRunner::note_single_segment(const std::string& operator_name) {
  if (segments() > 1) outcome_.profile.single_segment_operators.push_back(operator_name);
}

void StageRunner::interrupt() {
  interrupted_ = true;
  if (has_begun_) dispatcher_.cancel(query_);
}

StageProgress StageRunner::progress() const {
  const std::scoped_lock lock(progress_mutex_);
  StageProgress progress = progress_;
  progress.done = dispatcher_.first_segment().stage_done();
  return progress;
}

StatementOutcome StageRunner::finish() {
  Profile& profile = outcome_.profile;
  profile.segments = segments();
  for (auto& [origin, filter] : filter_uses_) join(origin->join).filters.push_back(std::move(filter));
  profile.regions.assign(regions_.begin(), regions_.end());
  for (JoinEntry& entry : joins_) profile.joins.push_back(std::move(entry.profile));
  std::vector<Usage> usage = has_begun_ ? dispatcher_.end_query(query_) : std::vector<Usage>();
  usage.resize(segments());
  for (const Usage& used : usage) {
    profile.cpu_seconds.push_back(used.cpu_seconds);
    profile.peak_memory_bytes.push_back(used.peak_memory_bytes);
    profile.spilled_bytes += used.spilled_bytes;
    profile.bytes_moved += used.bytes_received;
  }
  return std::move(outcome_);
}

}  // namespace merganser
