// Our join inside a DuckDB pipeline. Its build side is a sealed hold, so it is no sink: the table is built when the
// operator is made. Probe rows stream through it, and it then becomes a source for what had to wait for them all.
#pragma once

#include "duckdb/execution/physical_operator.hpp"
#include "exec/join/spilled_join.h"

namespace merganser {

class JoinOperator : public duckdb::CachingPhysicalOperator {
 public:
  JoinOperator(duckdb::PhysicalPlan& plan, Types output_types, const JoinContext& context, JoinShape shape,
               SliceSource& build_rows, duckdb::PhysicalOperator& probe);

  [[nodiscard]] bool is_spilled() const { return spilled_ != nullptr; }

  [[nodiscard]] std::string GetName() const override { return "MERGANSER_JOIN"; }
  void BuildPipelines(duckdb::Pipeline& current, duckdb::MetaPipeline& meta_pipeline) override;
  [[nodiscard]] duckdb::vector<duckdb::const_reference<PhysicalOperator>> GetSources() const override;

  duckdb::unique_ptr<duckdb::OperatorState> GetOperatorState(duckdb::ExecutionContext& context) const override;
  [[nodiscard]] bool ParallelOperator() const override { return true; }
  [[nodiscard]] duckdb::OrderPreservationType OperatorOrder() const override {
    return duckdb::OrderPreservationType::NO_ORDER;
  }

  [[nodiscard]] bool IsSource() const override { return spilled_ || shape_.traits().settles_build; }
  [[nodiscard]] bool ParallelSource() const override { return true; }
  [[nodiscard]] duckdb::OrderPreservationType SourceOrder() const override { return OperatorOrder(); }
  duckdb::unique_ptr<duckdb::GlobalSourceState> GetGlobalSourceState(duckdb::ClientContext& client) const override;
  duckdb::unique_ptr<duckdb::LocalSourceState> GetLocalSourceState(duckdb::ExecutionContext& context,
                                                                   duckdb::GlobalSourceState& shared) const override;

 protected:
  duckdb::OperatorResultType ExecuteInternal(duckdb::ExecutionContext& context, DataChunk& probe, DataChunk& out,
                                             duckdb::GlobalOperatorState& shared,
                                             duckdb::OperatorState& own) const override;
  duckdb::SourceResultType GetDataInternal(duckdb::ExecutionContext& context, DataChunk& out,
                                           duckdb::OperatorSourceInput& input) const override;

 private:
  JoinContext context_;
  JoinShape shape_;
  std::unique_ptr<JoinTable> table_;  // one or the other
  std::unique_ptr<SpilledJoin> spilled_;
};

}  // namespace merganser
