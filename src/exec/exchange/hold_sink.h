// The end of a DuckDB pipeline that fills a hold. The operator itself yields no rows.
#pragma once

#include "duck/cancellation.h"
#include "duckdb/execution/physical_operator.hpp"
#include "exec/hold/hold.h"

namespace merganser {

class HoldSink : public duckdb::PhysicalOperator {
 public:
  // The hold is sealed when the input ends.
  HoldSink(duckdb::PhysicalPlan& plan, duckdb::ClientContext& client, std::shared_ptr<Hold> hold, HoldSpec spec,
           const Cancellation& cancellation, PhysicalOperator& input);

  // How long the pipeline took if it ran as a single task, as one that must keep its order may. Otherwise this is 0.
  [[nodiscard]] std::shared_ptr<const std::atomic<double>> lone_task_seconds() const { return lone_task_seconds_; }

  [[nodiscard]] std::string GetName() const override { return "MERGANSER_HOLD"; }

  [[nodiscard]] bool IsSink() const override { return true; }
  [[nodiscard]] bool ParallelSink() const override { return !keeps_order_ || by_batch_index_; }
  [[nodiscard]] bool SinkOrderDependent() const override { return keeps_order_; }
  [[nodiscard]] duckdb::OperatorPartitionInfo RequiredPartitionInfo() const override;
  duckdb::unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(duckdb::ExecutionContext& context) const override;
  duckdb::SinkResultType Sink(duckdb::ExecutionContext& context, DataChunk& rows,
                              duckdb::OperatorSinkInput& input) const override;
  duckdb::SinkNextBatchType NextBatch(duckdb::ExecutionContext& context,
                                      duckdb::OperatorSinkNextBatchInput& input) const override;
  duckdb::SinkCombineResultType Combine(duckdb::ExecutionContext& context,
                                        duckdb::OperatorSinkCombineInput& input) const override;
  duckdb::SinkFinalizeType Finalize(duckdb::Pipeline& pipeline, duckdb::Event& event, duckdb::ClientContext& client,
                                    duckdb::OperatorSinkFinalizeInput& input) const override;

  [[nodiscard]] bool IsSource() const override { return true; }

 protected:
  duckdb::SourceResultType GetDataInternal(duckdb::ExecutionContext& /*context*/, DataChunk& /*out*/,
                                           duckdb::OperatorSourceInput& /*input*/) const override {
    return duckdb::SourceResultType::FINISHED;
  }

 private:
  std::shared_ptr<Hold> hold_;
  HoldSpec spec_;
  const Cancellation& cancellation_;
  bool keeps_order_;
  bool by_batch_index_;
  mutable std::atomic<int> tasks_{0};
  std::shared_ptr<std::atomic<double>> lone_task_seconds_ = std::make_shared<std::atomic<double>>(0);
};

}  // namespace merganser
