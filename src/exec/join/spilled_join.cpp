#include "exec/join/spilled_join.h"

#include <numeric>

#include "adapt/size_partitions.h"
#include "duck/parallel_for.h"
#include "exec/hold/parallel_read.h"
#include "exec/join/build_outcomes.h"

namespace merganser {
namespace {

constexpr std::uint32_t kForcedPasses = 3;
constexpr std::uint64_t kLeastUnitBytes = std::uint64_t{1} << 20;

HoldSpec spill_spec(const std::vector<KeySpec>& keys) {
  return {.keys = keys, .bucketing = keys.empty() ? Bucketing::kNone : Bucketing::kForSpilling};
}

}  // namespace

SpilledJoin::SpilledJoin(const JoinContext& context, const JoinShape& shape, BuildRows first_rows,
                         SliceSource& other_rows)
    : context_(context), shape_(shape), probe_(std::make_shared<Hold>(shape.probe_types, 0, context.memory)) {
  Types types = shape.build_types;
  if (shape.spec.folds_matches) {
    types.emplace_back(LogicalType::BIGINT);
  }
  build_ = std::make_shared<Hold>(types, 0, context.memory);
  write_build_rows(std::move(first_rows), other_rows);
}

void SpilledJoin::write_build_rows(BuildRows first_rows, SliceSource& other_rows) {
  const std::size_t threads = thread_count(context_.client);
  std::deque<HoldWriter> writers;
  while (writers.size() < threads) {
    writers.emplace_back(*build_, spill_spec(shape_.build_keys));
  }
  const auto write = [&](std::size_t thread, Slice slice) {
    context_.cancellation.check();
    DataChunk rows;
    rows.Initialize(context_.client, build_->types(), std::min<idx_t>(slice.rows.size(), kBatchRows));
    while (slice.rows.size() != 0) {
      const Slice batch = slice.take_batch();
      rows.Reset();
      read_batch(batch, shape_.build_types.size(), rows);
      if (shape_.spec.folds_matches) {
        read_row_ids(batch, rows.data.back());
      }
      writers[thread].append(rows);
    }
    return true;
  };
  parallel_for(context_.client, threads, [&](std::size_t thread) {
    for (std::size_t i = thread; i < first_rows.slices.size(); i += threads) {
      write(thread, std::move(first_rows.slices[i]));
    }
  });
  read_in_parallel(context_.client, other_rows, threads, write);
  parallel_for(context_.client, threads, [&](std::size_t thread) { writers[thread].finish(); });
  build_->seal();
  context_.record.build_rows += build_->sizes().rows;
}

HoldWriter& SpilledJoin::add_probe_writer() {
  const std::scoped_lock lock(mutex_);
  return probe_writers_.emplace_back(*probe_, spill_spec(shape_.probe_keys));
}

void SpilledJoin::plan_units() {
  for (HoldWriter& writer : probe_writers_) {
    writer.finish();
  }
  probe_writers_.clear();
  probe_->seal();

  const auto threads = static_cast<std::uint32_t>(thread_count(context_.client));
  const bool forced = context_.memory.spill_is_forced();
  const adapt::Sizes sizes = build_->sizes();
  const std::uint64_t row_bytes =
      table_bytes_per_row(shape_) + (sizes.wire_bytes / std::max<std::uint64_t>(sizes.rows, 1));
  const std::uint64_t affordable = std::max(context_.memory.available(MemoryUse::kTable) / threads, kLeastUnitBytes);
  unit_bytes_ = std::min(affordable, shape_.spec.unit_bytes);
  if (forced) {
    unit_bytes_ = std::min(unit_bytes_, (sizes.rows * row_bytes / kForcedPasses) + 1);
  }

  std::vector<Unit>& units = units_.emplace();
  if (shape_.keyed()) {
    std::vector<std::uint64_t> bytes(kBucketsInBlock);
    for (std::uint32_t b = 0; b < kBucketsInBlock; ++b) {
      bytes[b] = build_->rows_in(only_bucket(b)) * row_bytes;
    }
    for (const BucketRange buckets : adapt::group_buckets(bytes, unit_bytes_)) {
      units.push_back({.build_passes = {{.buckets = buckets}}, .probe = {.buckets = buckets}});
    }
    return;
  }
  const std::uint32_t pass_count = std::max(shape_.spec.passes, forced ? kForcedPasses : 1);
  std::vector<Take> passes;
  passes.reserve(pass_count);
  for (std::uint32_t pass = 0; pass < pass_count; ++pass) {
    passes.push_back({.part = pass, .parts = pass_count});
  }
  // A build row that is settled here must meet all the probe rows in one unit.
  const std::uint32_t shares = shape_.traits().settles_build && !shape_.spec.folds_matches ? 1 : threads;
  for (std::uint32_t share = 0; share < shares; ++share) {
    units.push_back({.build_passes = passes, .probe = {.part = share, .parts = shares}});
  }
}

std::optional<SpilledJoin::Unit> SpilledJoin::take_unit() {
  const std::scoped_lock lock(mutex_);
  if (!units_) {
    plan_units();
  }
  if (!units_ || units_->empty()) {
    return std::nullopt;
  }
  Unit unit = std::move(units_->back());
  units_->pop_back();
  return unit;
}

SpilledJoin::Worker::Worker(SpilledJoin& join) : join_(join), prober_(join.context_, join.shape_) {
  probe_.Initialize(join.context_.client, join.shape_.probe_types);
}

bool SpilledJoin::Worker::next(DataChunk& out) {
  join_.context_.cancellation.check();
  if (in_batch_ || start_batch()) {
    in_batch_ = prober_.next(out);
    if (!in_batch_) {
      save_flags();
    }
  } else if (table_ && join_.shape_.traits().settles_build && settled_rows_ < table_->row_count()) {
    const RowRange rows{.begin = settled_rows_,
                        .end = std::min<std::uint32_t>(settled_rows_ + kBatchRows, table_->row_count())};
    settle_table_rows(join_.shape_, *table_, rows, join_.context_.record, out);
    settled_rows_ = rows.end;
  } else {
    table_.reset();
    const bool is_first_piece = is_last_piece_;
    if (is_first_piece && !start_unit()) {
      return false;
    }
    start_piece();
    is_only_piece_ = is_first_piece && is_last_piece_;
  }
  return true;
}

bool SpilledJoin::Worker::start_unit() {
  std::optional<Unit> unit = join_.take_unit();
  if (!unit) {
    return false;
  }
  build_passes_ = std::move(unit->build_passes);
  probe_take_ = unit->probe;
  probe_matched_.clear();
  return true;
}

void SpilledJoin::Worker::start_piece() {
  if (!build_rows_) {
    build_rows_ = std::make_unique<LocalSlices>(join_.build_, std::vector{build_passes_.back()});
    build_passes_.pop_back();
  }
  // Units are planned on average row sizes, so one that is a little over should not become two pieces.
  BuildRows rows =
      collect_build_rows(join_.context_, join_.shape_, *build_rows_, join_.unit_bytes_ + (join_.unit_bytes_ / 8), 1);
  if (rows.complete) {
    build_rows_.reset();
  }
  is_last_piece_ = rows.complete && build_passes_.empty();
  table_ = build_table(join_.context_, join_.shape_, std::move(rows), 1);
  settled_rows_ = 0;
  probe_position_ = 0;
  probe_rows_ = std::make_unique<LocalSlices>(join_.probe_, std::vector{probe_take_});
  batches_.emplace(*probe_rows_);
}

bool SpilledJoin::Worker::start_batch() {
  const Slice* batch = batches_ ? batches_->next() : nullptr;
  if (batch == nullptr) {
    batches_.reset();
    return false;
  }
  probe_.Reset();
  read_batch(*batch, probe_.ColumnCount(), probe_);
  if (is_only_piece_) {
    prober_.start(*table_, probe_);
    return true;
  }
  probe_matched_.resize(std::max(probe_matched_.size(), probe_position_ + probe_.size()));
  for (idx_t i = 0; i < probe_.size(); ++i) {
    batch_matched_[i] = probe_matched_[probe_position_ + i] ? 1 : 0;
  }
  prober_.start_piece(*table_, probe_, batch_matched_.data(), is_last_piece_);
  return true;
}

void SpilledJoin::Worker::save_flags() {
  for (idx_t i = 0; !is_only_piece_ && i < probe_.size(); ++i) {
    probe_matched_[probe_position_++] = batch_matched_[i] != 0;
  }
}

}  // namespace merganser
