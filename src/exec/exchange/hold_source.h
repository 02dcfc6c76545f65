// The start of a DuckDB pipeline that reads a hold.
#pragma once

#include "duckdb/execution/physical_operator.hpp"
#include "exec/exchange/hold_scan.h"

namespace merganser {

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
  // Fills a freshly reset chunk, which may stay empty. Returns false at the end.
  virtual bool read(HoldScan& scan, HoldScan::Cursor& cursor, DataChunk& out) const { return scan.next(cursor, out); }

 private:
  Exchange& exchange_;
  HoldScanSpec spec_;
  std::atomic<std::uint64_t>* moved_;
};

}  // namespace merganser
