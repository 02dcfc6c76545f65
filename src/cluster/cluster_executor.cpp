#include "cluster/cluster_executor.h"

#include "exec/exchange/compression.h"
#include "exec/exchange/hold_scan.h"
#include "exec/join/match_bitmap.h"

namespace merganser {
namespace {

// Opening a file and finding a row in it costs about as much as reading this many rows.
constexpr std::uint64_t kFewestRowsToTake = 16'384;
constexpr std::uint64_t kFewestRowsInShareToTake = 4 * kFewestRowsToTake;

TakingLimits taking_limits(const adapt::Policy& policy) {
  // Taking costs far less than switching a motion, so it needs only a part of that saving.
  constexpr double kPartOfSaving = 0.5;
  return {.fewest_rows = policy.switch_min_saving_ms > 0 ? kFewestRowsToTake : 1,
          .least_seconds = kPartOfSaving * policy.switch_min_saving_ms / 1000};
}

// A small scan ends before a request for rows could be answered.
std::vector<StageShare> shares_to_send(std::vector<StageShare> shares, const Settings& settings) {
  for (std::size_t scan = 0; !shares.empty() && scan < shares[0].size(); ++scan) {
    const bool is_large = std::ranges::any_of(
        shares, [&](const StageShare& share) { return rows_to_read(share[scan].files) >= kFewestRowsInShareToTake; });
    for (StageShare& share : shares) {
      share[scan].may_be_taken &= settings.balance_scans && (is_large || settings.policy.switch_min_saving_ms == 0);
    }
  }
  return shares;
}

bool reads_by_bucket(const HoldRead& read) {
  return std::ranges::count(read.routes, Motion::kRedistribute, &Route::motion) != 0;
}

FoldedMatches fold_matches(JoinId join, const std::vector<Done>& facts) {
  MatchBitmap matched_anywhere;
  for (const Done& done : facts) {
    for (const JoinReport& report : done.joins) {
      if (report.join == join) {
        matched_anywhere.fold(report.matches);
      }
    }
  }
  return {.join = join, .words = matched_anywhere.words()};
}

}  // namespace

ClusterExecutor::ClusterExecutor(QueryChannel& channel, Exchange& first_exchange, const Settings& settings)
    : channel_(channel),
      first_exchange_(first_exchange),
      settings_(settings),
      cluster_{.segments = channel.segment_count(), .costs = settings.costs} {}

void ClusterExecutor::learn_link_bandwidth() {
  if (link_bandwidth_used_) {
    return;
  }
  const std::optional<double> known = settings_.link_bandwidth ? settings_.link_bandwidth : channel_.link_bandwidth();
  link_bandwidth_used_ = cluster_.link_bandwidth = known.value_or(cluster_.link_bandwidth);
}

adapt::Cluster ClusterExecutor::cluster() {
  learn_link_bandwidth();
  return cluster_;
}

adapt::Weights ClusterExecutor::weights() {
  if (fixed_weights_) {
    return *fixed_weights_;
  }
  return settings_.balance_buckets ? channel_.speeds().weights(settings_.policy)
                                   : adapt::Weights(channel_.segment_count());
}

adapt::Weights ClusterExecutor::fixed_weights() { return *(fixed_weights_ = weights()); }

Circumstances ClusterExecutor::circumstances() const {
  return {.threads = cluster_.threads,
          .table_memory = cluster_.table_memory,
          .link_bandwidth = link_bandwidth_used_,
          .fixed_weights = fixed_weights_};
}

void ClusterExecutor::assume(const Circumstances& earlier) {
  cluster_.threads = earlier.threads;
  cluster_.table_memory = earlier.table_memory;
  if (!link_bandwidth_used_ && earlier.link_bandwidth) {
    link_bandwidth_used_ = cluster_.link_bandwidth = *earlier.link_bandwidth;
  }
  if (!fixed_weights_) {
    fixed_weights_ = earlier.fixed_weights;
  }
}

void ClusterExecutor::load(std::vector<SavedHold> holds) {
  StageResult unused;
  run_pass(0, /*wants_summary=*/false, LoadHolds{.holds = std::move(holds)}, unused);
}

void ClusterExecutor::run_pass(HoldId stage, bool wants_summary, decltype(Command::work) work, StageResult& result,
                               std::span<const StageShare> shares) {
  Command command{
      .stage = stage,
      .weights = weights(),
      .to_save = std::exchange(to_save_, {}),
      .force_spill = settings_.debug_force_spill,
      .compress_replies = link_bandwidth_used_ && *link_bandwidth_used_ < kSlowLinkBytesPerSecond,
      .wants_summary = wants_summary,
      .fault = settings_.debug_fault_stage.value_or(stage) == stage ? settings_.debug_fault : DebugFault::kNone,
      .work = std::move(work)};
  {
    const std::scoped_lock lock(mutex_);
    command.released = std::exchange(released_, {});
  }
  Replies replies = channel_.run(std::move(command), std::chrono::milliseconds(settings_.feedback_timeout_ms), shares,
                                 taking_limits(settings_.policy));
  if (!replies.rows_taken.empty()) {
    result.rows_taken = std::move(replies.rows_taken);
  }
  cluster_.threads = static_cast<int>(std::ranges::min_element(replies.facts, {}, &Done::threads)->threads);
  cluster_.table_memory = std::ranges::min_element(replies.facts, {}, &Done::table_memory)->table_memory;

  result.figures = {.is_counted = true, .summary = std::move(replies.summary)};
  result.feedback_bytes += replies.summary_bytes;
  for (const Done& done : replies.facts) {
    result.figures.rows += done.rows;
    result.figures.null_key_rows += done.null_key_rows;
    result.figures.bytes += done.bytes;
    for (const JoinReport& join : done.joins) {
      result.feedback_bytes += join.matches.size() * sizeof(MatchWord);
    }
  }
  result.passes.push_back(std::move(replies.facts));
}

void ClusterExecutor::start() {
  StageResult unused;
  if (!channel_.has_begun()) {
    run_pass(0, /*wants_summary=*/false, StartOnly{}, unused);
  }
}

StageResult ClusterExecutor::run(const StageSpec& stage) {
  if (!stage.inputs.empty()) {
    learn_link_bandwidth();
  }
  if (std::ranges::any_of(stage.inputs, reads_by_bucket)) {
    fixed_weights();
  }
  std::vector<StageShare> shares = shares_to_send(stage.shares, settings_);
  StageResult result;
  RunStage work{.plan = stage.operators, .output = stage.number, .spec = stage.hold};
  for (const std::shared_ptr<const KeyFilterSpec>& shared : stage.filters) {
    const KeyFilterSpec& filter = work.filters.emplace_back(*shared);
    result.feedback_bytes += segment_count() * (sizeof filter + (filter.words.size() * sizeof(std::uint64_t)));
  }
  if (stage.join_to_settle) {
    run_pass(stage.number, /*wants_summary=*/false, work, result, shares);
    shares.clear();  // The second pass reads only the copied rows.
    work.settle = fold_matches(*stage.join_to_settle, result.passes[0]);
    result.feedback_bytes += segment_count() * work.settle->words.size() * sizeof(MatchWord);
  }
  run_pass(stage.number, stage.wants_summary, std::move(work), result, shares);
  return result;
}

StageResult ClusterExecutor::adopt(const StageSpec& stage, std::shared_ptr<Hold> rows) {
  const adapt::Sizes sizes = rows->sizes();
  first_exchange_.put(stage.number, std::move(rows));
  std::vector<Done> facts(segment_count());
  facts[0].rows = sizes.rows;
  return {.figures = {.is_counted = true, .rows = sizes.rows, .bytes = sizes.wire_bytes}, .passes = {std::move(facts)}};
}

StageResult ClusterExecutor::write(const StageSpec& stage, WriteFiles files) {
  learn_link_bandwidth();
  StageResult result;
  run_pass(stage.number, /*wants_summary=*/false, std::move(files), result);
  return result;
}

StageResult ClusterExecutor::fill_filters(FillFilters filters) {
  StageResult result;
  const HoldId stage = filters.hold;
  run_pass(stage, /*wants_summary=*/true, std::move(filters), result);
  return result;
}

ValueRows ClusterExecutor::rows_of(HoldId hold) {
  DataChunk batch;
  batch.Initialize(duckdb::Allocator::DefaultAllocator(), first_exchange_.hold(hold)->types());
  HoldScan scan(first_exchange_, {.read = {.hold = hold, .routes = {{.motion = Motion::kGather}}, .ordered = true}});
  ValueRows rows;
  for (HoldScan::Cursor cursor; scan.next(cursor, batch); batch.Reset()) {
    for (idx_t i = 0; i < batch.size(); ++i) {
      std::vector<duckdb::Value>& row = rows.emplace_back();
      for (const Vector& column : batch.data) {
        row.push_back(column.GetValue(i));
      }
    }
  }
  return rows;
}

void ClusterExecutor::release(HoldId hold) {
  const std::scoped_lock lock(mutex_);
  released_.push_back(hold);
}

}  // namespace merganser
