#include "coordinator/distributed_operator.h"

#include <future>

#include "planner/plan_part.h"
#include "duckdb/execution/physical_plan_generator.hpp"
#include "duckdb/parallel/meta_pipeline.hpp"
#include "exec/exchange/hold_sink.h"
#include "duck/idle_memory.h"

namespace merganser {
namespace {

using duckdb::SourceResultType;

struct PartRun {
  std::shared_ptr<StageRunner> runner;
  Dispatcher& dispatcher;
  WorkQueue& driver;
  bool writes_files;
  DistributedPart part;
  std::vector<std::shared_ptr<Hold>> inputs{};
  std::future<PartResult> result{};
};

// A lost segment stops segment 0's readers and writers as Ctrl-C does, and must not be reported as that.
auto naming_lost_segment(Dispatcher& dispatcher, const auto& work) {
  try {
    return work();
  } catch (const duckdb::InterruptException&) {
    dispatcher.check_cluster();
    throw;
  }
}

class InputSink : public HoldSink {
 public:
  InputSink(duckdb::PhysicalPlan& plan, duckdb::ClientContext& client, const PartRun& run, PhysicalOperator& input)
      : HoldSink(plan, client, run.inputs.back(), {.ordered = true}, run.runner->first_segment().cancellation(), input),
        dispatcher_(run.dispatcher) {}

  duckdb::SinkResultType Sink(duckdb::ExecutionContext& context, DataChunk& rows,
                              duckdb::OperatorSinkInput& input) const override {
    return naming_lost_segment(dispatcher_, [&] { return HoldSink::Sink(context, rows, input); });
  }

 private:
  Dispatcher& dispatcher_;
};

struct ResultState : duckdb::GlobalSourceState {
  bool has_started = false;
  StageOutputPtr held;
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
    if (!run_->result.valid()) return;
    run_->runner->interrupt();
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
    for (PhysicalOperator& sink : children)
      meta_pipeline.CreateChildMetaPipeline(current, sink).Build(sink.children[0]);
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
      state.held = std::move(result.held);
      if (state.held) state.scan.emplace(run_->runner->first_segment().exchange(), result.scan);
    }
    const bool has_rows =
        state.scan && naming_lost_segment(run_->dispatcher, [&] { return state.scan->next(state.cursor, out); });
    return has_rows ? SourceResultType::HAVE_MORE_OUTPUT : SourceResultType::FINISHED;
  }

 private:
  void start(duckdb::ClientContext& client, const duckdb::InterruptState& waiter) const {
    if (!run_->part.plan)
      throw duckdb::InvalidInputException("A distributed plan runs once. Prepare the statement again.");
    auto task = std::make_shared<std::packaged_task<PartResult()>>([&client, &run = *run_] {
      shed_idle_memory(*client.db);
      return drive_part(*run.runner, client, std::move(run.part), std::exchange(run.inputs, {}), run.writes_files);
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
    for (OperatorPtr& input : run_->part.inputs) children.push_back(std::move(input));
  }

  duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override { return bindings_; }
  [[nodiscard]] bool SupportSerialization() const override { return false; }

  duckdb::PhysicalOperator& CreatePlan(duckdb::ClientContext& client,
                                       duckdb::PhysicalPlanGenerator& generator) override {
    duckdb::PhysicalOperator& stages = generator.Make<PhysicalDistributed>(types, estimated_cardinality, run_);
    StageRunner& runner = *run_->runner;
    for (std::size_t i = 0; i < children.size() && !runner.setup().explain_only; ++i) {
      run_->inputs.push_back(runner.make_input(children[i]->types));
      duckdb::PhysicalOperator& rows = generator.CreatePlan(*children[i]);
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

OperatorPtr make_distributed_operator(duckdb::ClientContext& client, DistributedPart part,
                                      std::shared_ptr<StageRunner> runner, Dispatcher& dispatcher, WorkQueue& driver,
                                      bool writes_files) {
  const auto run = std::make_shared<PartRun>(std::move(runner), dispatcher, driver, writes_files, std::move(part));
  OperatorPtr op = duckdb::make_uniq<LogicalDistributed>(run);
  if (run->runner->setup().explain_only) {
    static_cast<void>(drive_part(*run->runner, client, std::move(run->part), {}, writes_files));
  }
  return op;
}

}  // namespace merganser
