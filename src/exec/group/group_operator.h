// Our hash aggregation. Each thread groups its rows in a table that is small enough to stay near the cache, and empties
// the table into a hold whenever the table is full. The hold's buckets are then merged a few at a time. So the
// aggregation spills as any hold does.
//
// Some states, such as a list or the max of strings, point to memory and cannot go to a hold. A table of such states
// stays in memory once it is full, and the thread's further rows go to a second hold ungrouped. When a bucket is
// merged, its ungrouped rows are added to its groups.
#pragma once

#include "duck/cancellation.h"
#include "duckdb/execution/physical_operator.hpp"
#include "exec/group/group_shape.h"
#include "exec/hold/memory.h"

namespace merganser {

class GroupOperator : public duckdb::PhysicalOperator {
 public:
  // The groups with the keys in `certain_groups` are in the output even if no row has those keys.
  GroupOperator(duckdb::PhysicalPlan& plan, Types output_types, GroupShape shape,
                std::vector<std::vector<duckdb::Value>> certain_groups, MemoryBudget& memory,
                const Cancellation& cancellation, PhysicalOperator& input);
  GroupOperator(const GroupOperator&) = delete;
  GroupOperator& operator=(const GroupOperator&) = delete;
  GroupOperator(GroupOperator&&) = delete;
  GroupOperator& operator=(GroupOperator&&) = delete;
  // The tables in the sink state use `shape_` as they are destroyed, so the sink state must go first.
  ~GroupOperator() override { sink_state.reset(); }

  [[nodiscard]] std::string GetName() const override { return "MERGANSER_GROUP"; }

  [[nodiscard]] bool IsSink() const override { return true; }
  [[nodiscard]] bool ParallelSink() const override { return true; }
  duckdb::unique_ptr<duckdb::GlobalSinkState> GetGlobalSinkState(duckdb::ClientContext& client) const override;
  duckdb::unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(duckdb::ExecutionContext& context) const override;
  duckdb::SinkResultType Sink(duckdb::ExecutionContext& context, DataChunk& rows,
                              duckdb::OperatorSinkInput& input) const override;
  duckdb::SinkCombineResultType Combine(duckdb::ExecutionContext& context,
                                        duckdb::OperatorSinkCombineInput& input) const override;
  duckdb::SinkFinalizeType Finalize(duckdb::Pipeline& pipeline, duckdb::Event& event, duckdb::ClientContext& client,
                                    duckdb::OperatorSinkFinalizeInput& input) const override;

  [[nodiscard]] bool IsSource() const override { return true; }
  [[nodiscard]] bool ParallelSource() const override { return true; }
  [[nodiscard]] duckdb::OrderPreservationType SourceOrder() const override {
    return duckdb::OrderPreservationType::NO_ORDER;
  }
  duckdb::unique_ptr<duckdb::GlobalSourceState> GetGlobalSourceState(duckdb::ClientContext& client) const override;
  duckdb::unique_ptr<duckdb::LocalSourceState> GetLocalSourceState(duckdb::ExecutionContext& context,
                                                                   duckdb::GlobalSourceState& shared) const override;

 protected:
  duckdb::SourceResultType GetDataInternal(duckdb::ExecutionContext& context, DataChunk& out,
                                           duckdb::OperatorSourceInput& input) const override;

 private:
  [[nodiscard]] std::uint64_t table_bytes(duckdb::ClientContext& client, std::uint64_t wanted) const;

  GroupShape shape_;
  std::vector<std::vector<duckdb::Value>> certain_groups_;
  MemoryBudget& memory_;
  const Cancellation& cancellation_;
};

}  // namespace merganser
