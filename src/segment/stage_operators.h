// The small physical operators of a stage.
#pragma once

#include "exec/exchange/hold_source.h"
#include "exec/join/join_record.h"
#include "exec/keys/key_filter.h"

namespace merganser {

// A streaming operator that yields at most one chunk for each that it takes.
class ChunkOperator : public duckdb::PhysicalOperator {
 public:
  using Transform = std::function<void(DataChunk& in, DataChunk& out)>;

  // `make_transform` is called once for each thread.
  ChunkOperator(duckdb::PhysicalPlan& plan, Types output_types, PhysicalOperator& input,
                std::function<Transform()> make_transform);

  [[nodiscard]] bool ParallelOperator() const override { return true; }
  duckdb::unique_ptr<duckdb::OperatorState> GetOperatorState(duckdb::ExecutionContext& context) const override;
  duckdb::OperatorResultType Execute(duckdb::ExecutionContext& context, DataChunk& in, DataChunk& out,
                                     duckdb::GlobalOperatorState& shared, duckdb::OperatorState& own) const override;

 private:
  std::function<Transform()> make_transform_;
};

[[nodiscard]] ChunkOperator::Transform filtering(KeyFilter& filter, std::uint32_t column, const LogicalType& type);
[[nodiscard]] ChunkOperator::Transform counting(std::atomic<std::uint64_t>& rows);
// Sleeps three times as long as its pipeline works.
[[nodiscard]] ChunkOperator::Transform slowing();
[[nodiscard]] ChunkOperator::Transform appending(const duckdb::Value& value);
// This goes on top of a join that DuckDB ran, which yields the probe columns, the build columns and the build row's id.
[[nodiscard]] ChunkOperator::Transform recording_matches(const JoinSpec& spec, std::uint32_t probe_columns,
                                                         JoinRecord& record);

// Reads this segment's copied rows of a join's build side, and yields their outcomes.
class CopiedRowsSource : public HoldSource {
 public:
  CopiedRowsSource(duckdb::PhysicalPlan& plan, Types output_types, Exchange& exchange, const HoldRead& build,
                   JoinSpec spec, std::span<const MatchWord> matched_anywhere, JoinRecord& record);

 protected:
  Polled read(HoldScan& scan, HoldScan::Cursor& cursor, DataChunk& out, const Waker& waker) const override;

 private:
  JoinSpec spec_;
  MatchBitmap matched_;
  JoinRecord& record_;
};

}  // namespace merganser
