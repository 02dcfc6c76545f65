#include "exec/exchange/hold_source.h"

namespace merganser {
namespace {

struct SharedState : duckdb::GlobalSourceState {
  SharedState(Exchange& exchange, const HoldScanSpec& spec, std::atomic<std::uint64_t>* moved, idx_t rows)
      : scan(exchange, spec, moved), threads(scan.is_parallel() ? 1 + (rows / kBatchRows) : 1) {}
  idx_t MaxThreads() override { return threads; }

  HoldScan scan;
  idx_t threads;
  std::atomic<idx_t> rows_read{0};
};

struct OwnState : duckdb::LocalSourceState {
  HoldScan::Cursor cursor;
};

}  // namespace

HoldSource::HoldSource(duckdb::PhysicalPlan& plan, Types output_types, idx_t rows, Exchange& exchange,
                       HoldScanSpec spec, std::atomic<std::uint64_t>* moved)
    : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, std::move(output_types), rows),
      exchange_(exchange),
      spec_(std::move(spec)),
      moved_(moved) {}

duckdb::OrderPreservationType HoldSource::SourceOrder() const {
  return spec_.read.ordered ? duckdb::OrderPreservationType::FIXED_ORDER : duckdb::OrderPreservationType::NO_ORDER;
}

duckdb::OperatorPartitionData HoldSource::GetPartitionData(duckdb::ExecutionContext& /*context*/, DataChunk& /*rows*/,
                                                           duckdb::GlobalSourceState& /*shared*/,
                                                           duckdb::LocalSourceState& own,
                                                           const duckdb::OperatorPartitionInfo& /*wanted*/) const {
  return duckdb::OperatorPartitionData(own.Cast<OwnState>().cursor.sequence());
}

duckdb::unique_ptr<duckdb::GlobalSourceState> HoldSource::GetGlobalSourceState(
    duckdb::ClientContext& /*client*/) const {
  return duckdb::make_uniq<SharedState>(exchange_, spec_, moved_, estimated_cardinality);
}

duckdb::unique_ptr<duckdb::LocalSourceState> HoldSource::GetLocalSourceState(
    duckdb::ExecutionContext& /*context*/, duckdb::GlobalSourceState& /*shared*/) const {
  return duckdb::make_uniq<OwnState>();
}

duckdb::ProgressData HoldSource::GetProgress(duckdb::ClientContext& /*client*/,
                                             duckdb::GlobalSourceState& shared) const {
  const idx_t read = shared.Cast<SharedState>().rows_read;
  return {.done = static_cast<double>(read), .total = static_cast<double>(std::max(read + 1, estimated_cardinality))};
}

duckdb::SourceResultType HoldSource::GetDataInternal(duckdb::ExecutionContext& /*context*/, DataChunk& out,
                                                     duckdb::OperatorSourceInput& input) const {
  auto& shared = input.global_state.Cast<SharedState>();
  const Waker waker = waker_of(input);
  while (out.size() == 0) {
    const Polled polled = read(shared.scan, input.local_state.Cast<OwnState>().cursor, out, waker);
    if (polled != Polled::kRows) {
      return source_result_of(polled);
    }
  }
  shared.rows_read.fetch_add(out.size(), std::memory_order_relaxed);
  return duckdb::SourceResultType::HAVE_MORE_OUTPUT;
}

}  // namespace merganser
