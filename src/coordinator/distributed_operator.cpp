#include "coordinator/distributed_operator.h"

#include <future>

#include "base/serial_time.h"
#include "duck/idle_memory.h"
#include "duckdb/execution/physical_plan_generator.hpp"
#include "duckdb/parallel/meta_pipeline.hpp"
#include "exec/exchange/hold_sink.h"
#include "exec/exchange/hold_source.h"

namespace merganser {
namespace {

using duckdb::SourceResultType;

struct PartRun {
  std::shared_ptr<Query> query;
  WorkQueue& driver;
  bool writes_files;
  DistributedPart part;
  std::vector<std::shared_ptr<Hold>> inputs{};
  std::future<PartResult> result{};
};

// A lost segment stops segment 0's readers and writers as Ctrl-C does, and must not be reported as that.
auto naming_lost_segment(Query& query, const auto& work) {
  try {
    return work();
  } catch (const duckdb::InterruptException&) {
    query.throw_if_segment_lost();
    throw;
  }
}

class InputSink : public HoldSink {
 public:
  InputSink(duckdb::PhysicalPlan& plan, duckdb::ClientContext& client, const PartRun& run, PhysicalOperator& input)
      : HoldSink(plan, client, run.inputs.back(), {.ordered = true}, run.query->on_first_segment().cancellation(),
                 input),
        query_(*run.query) {}

  duckdb::SinkResultType Sink(duckdb::ExecutionContext& context, DataChunk& rows,
                              duckdb::OperatorSinkInput& input) const override {
    return naming_lost_segment(query_, [&] { return HoldSink::Sink(context, rows, input); });
  }

 private:
  Query& query_;
};

struct ResultState : duckdb::GlobalSourceState {
  bool has_started = false;
  StageOutputPtr output;
  std::optional<HoldScan> scan;
  HoldScan::Cursor cursor;
};

class PhysicalDistributed : public duckdb::PhysicalOperator {
 public:
  PhysicalDistributed(duckdb::PhysicalPlan& plan, Types output_types, idx_t rows, std::shared_ptr<PartRun> run)
      : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, std::move(output_types), rows),
        run_(std::move(run)) {}
  PhysicalDistributed(const PhysicalDistributed&) = delete;
  PhysicalDistributed& operator=(const PhysicalDistributed&) = delete;
  PhysicalDistributed(PhysicalDistributed&&) = delete;
  PhysicalDistributed& operator=(PhysicalDistributed&&) = delete;

  // The driver uses the query's transaction, which ends next.
  ~PhysicalDistributed() override {
    if (!run_->result.valid()) {
      return;
    }
    run_->query->interrupt();
    run_->result.wait();
  }

  [[nodiscard]] std::string GetName() const override { return "MERGANSER_STAGES"; }
  [[nodiscard]] bool IsSource() const override { return true; }
  [[nodiscard]] duckdb::OrderPreservationType SourceOrder() const override {
    return duckdb::OrderPreservationType::FIXED_ORDER;
  }
  [[nodiscard]] duckdb::vector<duckdb::const_reference<PhysicalOperator>> GetSources() const override {
    return {*this};
  }

  void BuildPipelines(duckdb::Pipeline& current, duckdb::MetaPipeline& meta_pipeline) override {
    meta_pipeline.GetState().SetPipelineSource(current, *this);
    for (PhysicalOperator& sink : children) {
      meta_pipeline.CreateChildMetaPipeline(current, sink).Build(sink.children[0]);
    }
  }

  duckdb::unique_ptr<duckdb::GlobalSourceState> GetGlobalSourceState(duckdb::ClientContext& /*client*/) const override {
    return duckdb::make_uniq<ResultState>();
  }

 protected:
  SourceResultType GetDataInternal(duckdb::ExecutionContext& context, DataChunk& out,
                                   duckdb::OperatorSourceInput& input) const override {
    auto& state = input.global_state.Cast<ResultState>();
    if (!std::exchange(state.has_started, true)) {
      start(context.client, input.interrupt_state);
      return SourceResultType::BLOCKED;
    }
    if (run_->result.valid()) {
      PartResult result = run_->result.get();
      state.output = std::move(result.output);
      if (state.output) {
        state.scan.emplace(run_->query->on_first_segment().exchange(), result.scan);
      }
    }
    if (!state.scan) {
      return SourceResultType::FINISHED;
    }
    return source_result_of(
        naming_lost_segment(*run_->query, [&] { return state.scan->poll(state.cursor, out, waker_of(input)); }));
  }

 private:
  void start(duckdb::ClientContext& client, const duckdb::InterruptState& waiter) const {
    if (!run_->part.plan) {
      throw duckdb::InvalidInputException("A distributed plan runs once. Prepare the statement again.");
    }
    auto task = std::make_shared<std::packaged_task<PartResult()>>([&client, &run = *run_] {
      shed_idle_memory(*client.db);
      take_serial_seconds();  // What this thread did before is no part of these stages.
      return run.query->run_part(client, std::move(run.part), std::exchange(run.inputs, {}), run.writes_files);
    });
    run_->result = task->get_future();
    run_->driver.post([task, waiter] {
      (*task)();
      waiter.Callback();
    });
  }

  std::shared_ptr<PartRun> run_;
};

class LogicalDistributed : public duckdb::LogicalExtensionOperator {
 public:
  explicit LogicalDistributed(std::shared_ptr<PartRun> run)
      : run_(std::move(run)), bindings_(run_->part.bindings), part_types_(run_->part.plan->types) {
    types = part_types_;
    SetEstimatedCardinality(run_->part.plan->estimated_cardinality);
    for (OperatorPtr& input : run_->part.inputs) {
      children.push_back(std::move(input));
    }
  }

  duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override { return bindings_; }
  [[nodiscard]] bool SupportSerialization() const override { return false; }

  duckdb::PhysicalOperator& CreatePlan(duckdb::ClientContext& client,
                                       duckdb::PhysicalPlanGenerator& generator) override {
    duckdb::PhysicalOperator& stages = generator.Make<PhysicalDistributed>(types, estimated_cardinality, run_);
    for (const OperatorPtr& child : children) {
      run_->inputs.push_back(run_->query->make_input(child->types));
      duckdb::PhysicalOperator& rows = generator.CreatePlan(*child);
      stages.children.push_back(generator.Make<InputSink>(client, *run_, rows));
    }
    return stages;
  }

 protected:
  void ResolveTypes() override { types = part_types_; }

 private:
  std::shared_ptr<PartRun> run_;
  duckdb::vector<duckdb::ColumnBinding> bindings_;
  Types part_types_;
};

}  // namespace

OperatorPtr make_distributed_operator(DistributedPart part, std::shared_ptr<Query> query, WorkQueue& driver,
                                      bool writes_files) {
  return duckdb::make_uniq<LogicalDistributed>(
      std::make_shared<PartRun>(std::move(query), driver, writes_files, std::move(part)));
}

}  // namespace merganser
