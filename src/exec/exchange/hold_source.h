// The start of a DuckDB pipeline that reads a hold. While rows are on their way it returns BLOCKED, and keeps no
// thread.
#pragma once

#include "duckdb/execution/physical_operator.hpp"
#include "exec/exchange/hold_scan.h"

namespace merganser {

// The waker that has DuckDB run a blocked source again.
[[nodiscard]] inline Waker waker_of(const duckdb::OperatorSourceInput& input) {
  return [task = input.interrupt_state] { task.Callback(); };
}

[[nodiscard]] inline duckdb::SourceResultType source_result_of(Polled polled) {
  using enum duckdb::SourceResultType;
  if (polled == Polled::kBlocked) {
    return BLOCKED;
  }
  return polled == Polled::kRows ? HAVE_MORE_OUTPUT : FINISHED;
}

class HoldSource : public duckdb::PhysicalOperator {
 public:
  HoldSource(duckdb::PhysicalPlan& plan, Types output_types, idx_t rows, Exchange& exchange, HoldScanSpec spec,
             std::atomic<std::uint64_t>* moved);

  [[nodiscard]] std::string GetName() const override { return "MERGANSER_READ"; }
  [[nodiscard]] bool IsSource() const override { return true; }
  [[nodiscard]] bool ParallelSource() const override { return true; }
  [[nodiscard]] duckdb::OrderPreservationType SourceOrder() const override;
  [[nodiscard]] bool SupportsPartitioning(const duckdb::OperatorPartitionInfo& wanted) const override {
    return !wanted.RequiresPartitionColumns();
  }
  duckdb::OperatorPartitionData GetPartitionData(duckdb::ExecutionContext& context, DataChunk& rows,
                                                 duckdb::GlobalSourceState& shared, duckdb::LocalSourceState& own,
                                                 const duckdb::OperatorPartitionInfo& wanted) const override;
  duckdb::unique_ptr<duckdb::GlobalSourceState> GetGlobalSourceState(duckdb::ClientContext& client) const override;
  duckdb::unique_ptr<duckdb::LocalSourceState> GetLocalSourceState(duckdb::ExecutionContext& context,
                                                                   duckdb::GlobalSourceState& shared) const override;
  duckdb::ProgressData GetProgress(duckdb::ClientContext& client, duckdb::GlobalSourceState& shared) const override;

 protected:
  duckdb::SourceResultType GetDataInternal(duckdb::ExecutionContext& context, DataChunk& out,
                                           duckdb::OperatorSourceInput& input) const override;
  // Fills a freshly reset chunk, which may stay empty.
  virtual Polled read(HoldScan& scan, HoldScan::Cursor& cursor, DataChunk& out, const Waker& waker) const {
    return scan.poll(cursor, out, waker);
  }

 private:
  Exchange& exchange_;
  HoldScanSpec spec_;
  std::atomic<std::uint64_t>* moved_;
};

}  // namespace merganser
