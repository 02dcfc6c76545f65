#include "exec/join/join_operator.h"

#include "duckdb/parallel/meta_pipeline.hpp"
#include "duckdb/parallel/pipeline.hpp"
#include "duck/parallel_for.h"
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

JoinOperator::JoinOperator(duckdb::PhysicalPlan& plan, Types output_types, const JoinContext& context, JoinShape shape,
                           SliceSource& build_rows, duckdb::PhysicalOperator& probe)
    : CachingPhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, std::move(output_types),
                              probe.estimated_cardinality),
      context_(context),
      shape_(std::move(shape)) {
  children.push_back(probe);
  BuildRows rows;
  if (shape_.spec.passes == 1 && !context.memory.spill_is_forced()) {
    // Other joins of the stage may have to go in passes, and need room for their units.
    const std::uint64_t available = context.memory.available(MemoryUse::kTable);
    const std::uint64_t spared = context.memory.share(MemoryUse::kTable) / 4;
    rows = collect_build_rows(build_rows, shape_, available > 2 * spared ? available - spared : available / 4);
  }
  if (rows.complete) {
    context.record.build_rows += rows.rows;
    table_ = build_table(context_, shape_, std::move(rows), thread_count(context.client));
  } else {
    spilled_ = std::make_unique<SpilledJoin>(context_, shape_, std::move(rows), build_rows);
  }
}

void JoinOperator::BuildPipelines(duckdb::Pipeline& current, duckdb::MetaPipeline& meta_pipeline) {
  op_state.reset();
  meta_pipeline.GetState().AddPipelineOperator(current, *this);
  duckdb::vector<duckdb::shared_ptr<duckdb::Pipeline>> before;
  meta_pipeline.GetPipelines(before, false);
  children[0].get().BuildPipelines(current, meta_pipeline);
  if (IsSource()) meta_pipeline.CreateChildPipeline(current, *this, *before.back());
}

duckdb::vector<duckdb::const_reference<duckdb::PhysicalOperator>> JoinOperator::GetSources() const {
  auto sources = children[0].get().GetSources();
  if (IsSource()) sources.emplace_back(*this);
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
    if (probe.size() == 0) return OperatorResultType::NEED_MORE_INPUT;
    context_.record.probe_rows.fetch_add(probe.size(), std::memory_order_relaxed);
    if (spilled_) {
      if (state.spill == nullptr) state.spill = &spilled_->add_probe_writer();
      state.spill->append(probe);
      return OperatorResultType::NEED_MORE_INPUT;
    }
    if (!state.prober) state.prober = std::make_unique<Prober>(context_, shape_);
    state.prober->start(*table_, probe);
  }
  state.in_batch = state.prober->next(out);
  context_.record.output_rows.fetch_add(out.size(), std::memory_order_relaxed);
  return state.in_batch ? OperatorResultType::HAVE_MORE_OUTPUT : OperatorResultType::NEED_MORE_INPUT;
}

duckdb::unique_ptr<duckdb::GlobalSourceState> JoinOperator::GetGlobalSourceState(
    duckdb::ClientContext& /*client*/) const {
  return duckdb::make_uniq<SharedSourceState>();
}

duckdb::unique_ptr<duckdb::LocalSourceState> JoinOperator::GetLocalSourceState(
    duckdb::ExecutionContext& /*context*/, duckdb::GlobalSourceState& /*shared*/) const {
  auto state = duckdb::make_uniq<OwnSourceState>();
  if (spilled_) state->worker = std::make_unique<SpilledJoin::Worker>(*spilled_);
  return state;
}

SourceResultType JoinOperator::GetDataInternal(duckdb::ExecutionContext& /*context*/, DataChunk& out,
                                               duckdb::OperatorSourceInput& input) const {
  while (out.size() == 0) {
    if (spilled_) {
      if (!input.local_state.Cast<OwnSourceState>().worker->next(out)) return SourceResultType::FINISHED;
      continue;
    }
    const std::uint64_t begin = input.global_state.Cast<SharedSourceState>().next_row.fetch_add(kBatchRows);
    if (begin >= table_->row_count()) return SourceResultType::FINISHED;
    const std::uint32_t end = std::min<std::uint64_t>(begin + kBatchRows, table_->row_count());
    settle_table_rows(shape_, *table_, {.begin = static_cast<std::uint32_t>(begin), .end = end}, context_.record, out);
  }
  context_.record.output_rows.fetch_add(out.size(), std::memory_order_relaxed);
  return SourceResultType::HAVE_MORE_OUTPUT;
}

}  // namespace merganser
