// The probing half of our join, inside a DuckDB pipeline. Probe rows stream through the operator. If some rows have
// to wait until all probe rows are in, such as the unmatched rows of a right join, it then becomes their source.
#pragma once

#include "duckdb/execution/physical_operator.hpp"
#include "exec/join/build_side.h"

namespace merganser {

class JoinOperator : public duckdb::CachingPhysicalOperator {
 public:
  JoinOperator(duckdb::PhysicalPlan& plan, Types output_types, std::unique_ptr<BuildSide> build,
               duckdb::PhysicalOperator& probe);

  [[nodiscard]] std::string GetName() const override { return "MERGANSER_JOIN"; }
  void BuildPipelines(duckdb::Pipeline& current, duckdb::MetaPipeline& meta_pipeline) override;
  [[nodiscard]] duckdb::vector<duckdb::const_reference<PhysicalOperator>> GetSources() const override;

  duckdb::unique_ptr<duckdb::OperatorState> GetOperatorState(duckdb::ExecutionContext& context) const override;
  [[nodiscard]] bool ParallelOperator() const override { return true; }
  [[nodiscard]] duckdb::OrderPreservationType OperatorOrder() const override {
    return duckdb::OrderPreservationType::NO_ORDER;
  }

  [[nodiscard]] bool IsSource() const override { return build_->spilled || build_->shape.traits().settles_build; }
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
  std::unique_ptr<BuildSide> build_;
};

}  // namespace merganser
