#include "exec/join/join_operator.h"

#include "duckdb/parallel/meta_pipeline.hpp"
#include "duckdb/parallel/pipeline.hpp"
#include "exec/join/build_outcomes.h"

namespace merganser {
namespace {

using duckdb::OperatorResultType;
using duckdb::SourceResultType;

struct ProbeState : duckdb::CachingOperatorState {
  std::unique_ptr<Prober> prober;
  HoldWriter* spill = nullptr;
  bool in_batch = false;
};

struct SharedSourceState : duckdb::GlobalSourceState {
  idx_t MaxThreads() override { return duckdb::NumericLimits<idx_t>::Maximum(); }
  std::atomic<std::uint64_t> next_row{0};
};

struct OwnSourceState : duckdb::LocalSourceState {
  std::unique_ptr<SpilledJoin::Worker> worker;
};

}  // namespace

JoinOperator::JoinOperator(duckdb::PhysicalPlan& plan, Types output_types, std::unique_ptr<BuildSide> build,
                           duckdb::PhysicalOperator& probe)
    : CachingPhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, std::move(output_types),
                              probe.estimated_cardinality),
      build_(std::move(build)) {
  children.push_back(probe);
}

void JoinOperator::BuildPipelines(duckdb::Pipeline& current, duckdb::MetaPipeline& meta_pipeline) {
  op_state.reset();
  meta_pipeline.GetState().AddPipelineOperator(current, *this);
  duckdb::vector<duckdb::shared_ptr<duckdb::Pipeline>> before;
  meta_pipeline.GetPipelines(before, false);
  children[0].get().BuildPipelines(current, meta_pipeline);
  if (IsSource()) {
    meta_pipeline.CreateChildPipeline(current, *this, *before.back());
  }
}

duckdb::vector<duckdb::const_reference<duckdb::PhysicalOperator>> JoinOperator::GetSources() const {
  auto sources = children[0].get().GetSources();
  if (IsSource()) {
    sources.emplace_back(*this);
  }
  return sources;
}

duckdb::unique_ptr<duckdb::OperatorState> JoinOperator::GetOperatorState(duckdb::ExecutionContext& /*context*/) const {
  return duckdb::make_uniq<ProbeState>();
}

OperatorResultType JoinOperator::ExecuteInternal(duckdb::ExecutionContext& /*context*/, DataChunk& probe,
                                                 DataChunk& out, duckdb::GlobalOperatorState& /*shared*/,
                                                 duckdb::OperatorState& own) const {
  auto& state = own.Cast<ProbeState>();
  if (!state.in_batch) {
    if (probe.size() == 0) {
      return OperatorResultType::NEED_MORE_INPUT;
    }
    build_->context.record.probe_rows.fetch_add(probe.size(), std::memory_order_relaxed);
    if (build_->spilled) {
      if (state.spill == nullptr) {
        state.spill = &build_->spilled->add_probe_writer();
      }
      state.spill->append(probe);
      return OperatorResultType::NEED_MORE_INPUT;
    }
    if (!state.prober) {
      state.prober = std::make_unique<Prober>(build_->context, build_->shape);
    }
    state.prober->start(*build_->table, probe);
  }
  state.in_batch = state.prober->next(out);
  build_->context.record.output_rows.fetch_add(out.size(), std::memory_order_relaxed);
  return state.in_batch ? OperatorResultType::HAVE_MORE_OUTPUT : OperatorResultType::NEED_MORE_INPUT;
}

duckdb::unique_ptr<duckdb::GlobalSourceState> JoinOperator::GetGlobalSourceState(
    duckdb::ClientContext& /*client*/) const {
  return duckdb::make_uniq<SharedSourceState>();
}

duckdb::unique_ptr<duckdb::LocalSourceState> JoinOperator::GetLocalSourceState(
    duckdb::ExecutionContext& /*context*/, duckdb::GlobalSourceState& /*shared*/) const {
  auto state = duckdb::make_uniq<OwnSourceState>();
  if (build_->spilled) {
    state->worker = std::make_unique<SpilledJoin::Worker>(*build_->spilled);
  }
  return state;
}

SourceResultType JoinOperator::GetDataInternal(duckdb::ExecutionContext& /*context*/, DataChunk& out,
                                               duckdb::OperatorSourceInput& input) const {
  while (out.size() == 0) {
    if (build_->spilled) {
      if (!input.local_state.Cast<OwnSourceState>().worker->next(out)) {
        return SourceResultType::FINISHED;
      }
      continue;
    }
    const std::uint64_t begin = input.global_state.Cast<SharedSourceState>().next_row.fetch_add(kBatchRows);
    if (begin >= build_->table->row_count()) {
      return SourceResultType::FINISHED;
    }
    const std::uint32_t end = std::min<std::uint64_t>(begin + kBatchRows, build_->table->row_count());
    settle_table_rows(build_->shape, *build_->table, {.begin = static_cast<std::uint32_t>(begin), .end = end},
                      build_->context.record, out);
  }
  build_->context.record.output_rows.fetch_add(out.size(), std::memory_order_relaxed);
  return SourceResultType::HAVE_MORE_OUTPUT;
}

}  // namespace merganser
