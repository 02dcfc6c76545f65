#include "exec/exchange/hold_sink.h"

#include "duckdb/execution/physical_plan_generator.hpp"
#include "exec/hold/hold_writer.h"

namespace merganser {
namespace {

struct SinkState : duckdb::LocalSinkState {
  SinkState(Hold& hold, const HoldSpec& spec) : writer(hold, spec) {}
  HoldWriter writer;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

}  // namespace

HoldSink::HoldSink(duckdb::PhysicalPlan& plan, duckdb::ClientContext& client, std::shared_ptr<Hold> hold, HoldSpec spec,
                   const Cancellation& cancellation, PhysicalOperator& input)
    : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, {LogicalType::BOOLEAN}, 0),
      hold_(std::move(hold)),
      spec_(std::move(spec)),
      cancellation_(cancellation),
      keeps_order_(spec_.ordered && duckdb::PhysicalPlanGenerator::PreserveInsertionOrder(client, input)),
      by_batch_index_(keeps_order_ && duckdb::PhysicalPlanGenerator::UseBatchIndex(client, input)) {
  children.push_back(input);
  // A hold that no thread writes to still has a summary.
  HoldWriter(*hold_, spec_).finish();
}

duckdb::OperatorPartitionInfo HoldSink::RequiredPartitionInfo() const {
  return by_batch_index_ ? duckdb::OperatorPartitionInfo::BatchIndex()
                         : duckdb::OperatorPartitionInfo::NoPartitionInfo();
}

duckdb::unique_ptr<duckdb::LocalSinkState> HoldSink::GetLocalSinkState(duckdb::ExecutionContext& /*context*/) const {
  return duckdb::make_uniq<SinkState>(*hold_, spec_);
}

duckdb::SinkResultType HoldSink::Sink(duckdb::ExecutionContext& /*context*/, DataChunk& rows,
                                      duckdb::OperatorSinkInput& input) const {
  cancellation_.check();
  input.local_state.Cast<SinkState>().writer.append(rows);
  return duckdb::SinkResultType::NEED_MORE_INPUT;
}

duckdb::SinkNextBatchType HoldSink::NextBatch(duckdb::ExecutionContext& /*context*/,
                                              duckdb::OperatorSinkNextBatchInput& input) const {
  input.local_state.Cast<SinkState>().writer.set_order(input.local_state.partition_info.batch_index.GetIndex());
  return duckdb::SinkNextBatchType::READY;
}

duckdb::SinkCombineResultType HoldSink::Combine(duckdb::ExecutionContext& /*context*/,
                                                duckdb::OperatorSinkCombineInput& input) const {
  hold_->memory().sample_peak();
  auto& own = input.local_state.Cast<SinkState>();
  own.writer.finish();
  const std::chrono::duration<double> lasted = std::chrono::steady_clock::now() - own.start;
  ++tasks_;
  *lone_task_seconds_ = lasted.count();
  return duckdb::SinkCombineResultType::FINISHED;
}

duckdb::SinkFinalizeType HoldSink::Finalize(duckdb::Pipeline& /*pipeline*/, duckdb::Event& /*event*/,
                                            duckdb::ClientContext& /*client*/,
                                            duckdb::OperatorSinkFinalizeInput& /*input*/) const {
  if (tasks_ != 1) {
    *lone_task_seconds_ = 0;
  }
  hold_->seal();
  return duckdb::SinkFinalizeType::READY;
}

}  // namespace merganser
