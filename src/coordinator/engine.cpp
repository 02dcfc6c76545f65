#include "coordinator/engine.h"

#include "coordinator/distributed_operator.h"
#include "duck/memory_share.h"
#include "planner/plan_limits.h"
#include "duck/long_joins.h"
#include "duck/optimizer_passes.h"
#include "duckdb/main/config.hpp"
#include "duckdb/optimizer/optimizer.hpp"
#include "duckdb/optimizer/optimizer_extension.hpp"
#include "stage/description.h"
#include "planner/table_names.h"

namespace merganser {
namespace {

using duckdb::OptimizerType;

// The first joins on a file's index, which starts again on each segment. The second changes how keys are encoded.
// Our own run-time filters replace the third.
constexpr std::array kUnfitOptimizers{OptimizerType::LATE_MATERIALIZATION, OptimizerType::COMPRESSED_MATERIALIZATION,
                                      OptimizerType::JOIN_FILTER_PUSHDOWN};

void optimize(duckdb::Optimizer& optimizer, OperatorPtr& plan, const Settings& settings) {
  if (!settings.measures_joins() || !has_long_run_of_joins(*plan))
    return run_optimizer_passes(optimizer, plan, kUnfitOptimizers);
  // The order will be chosen from measurements anyway. The pass also makes the estimates, so any that are left go.
  std::vector unwanted(kUnfitOptimizers.begin(), kUnfitOptimizers.end());
  unwanted.push_back(OptimizerType::JOIN_ORDER);
  run_optimizer_passes(optimizer, plan, unwanted);
  for_each_operator(plan, [](OperatorPtr& op) { op->has_estimated_cardinality = false; });
}

}  // namespace

struct Engine::State : duckdb::OptimizerExtensionInfo {
  State(std::vector<std::unique_ptr<Transport>> transports, int threads) : dispatcher(std::move(transports), threads) {}

  static State& of(duckdb::OptimizerExtensionInput& input) { return *static_cast<State*>(input.info.get()); }

  [[nodiscard]] std::shared_ptr<StageRunner> current() const {
    const std::scoped_lock lock(mutex);
    return runner;
  }

  // A plan that this leaves alone is optimised by the guards' hook, which comes next.
  void distribute(duckdb::Optimizer& optimizer, OperatorPtr& plan) {
    const std::shared_ptr<StageRunner> statement = current();
    if (!statement) return;
    const bool writes = statement->setup().write.has_value();
    if (dispatcher.segment_count() == 1 && !writes && !gains_on_one_segment(*plan)) return;
    duckdb::ClientContext& client = optimizer.context;
    check_plan_limits(*plan);  // before the optimizer, whose time grows much faster than the plan
    optimize(optimizer, plan, statement->settings());
    check_plan_limits(*plan);  // inlined CTEs have made it larger
    qualify_join_columns(*plan, statement->setup().table_of);
    split_plan(client, plan,
               {.one_segment = dispatcher.segment_count() == 1,
                .whole_plan = writes,
                .replace =
                    [&](DistributedPart part, bool is_whole_plan) {
                      return make_distributed_operator(client, std::move(part), statement, dispatcher, driver,
                                                       writes && is_whole_plan);
                    },
                .stays = [&](const Operator& op) { statement->note_single_segment(operator_name(op)); }});
    hide_from_optimizer(plan);
  }

  Dispatcher dispatcher;
  WorkQueue driver{"coordinator"};
  duckdb::shared_ptr<DefaultMemoryShare> memory_share =
      duckdb::make_shared_ptr<DefaultMemoryShare>(dispatcher.first_segment().transport());
  QueryId last_query = 0;

  mutable std::mutex mutex;  // guards `runner`
  std::shared_ptr<StageRunner> runner;
};

Engine::Engine(std::vector<std::unique_ptr<Transport>> transports, int threads)
    : state_(std::make_unique<State>(std::move(transports), threads)) {}

Engine::~Engine() = default;

void Engine::install(duckdb::DBConfig& config) {
  duckdb::OptimizerExtension hook;
  hook.optimizer_info =
      duckdb::shared_ptr<duckdb::OptimizerExtensionInfo>(state_.get(), [](auto* /*owned by the engine*/) {});
  hook.pre_optimize_function = [](duckdb::OptimizerExtensionInput& input, OperatorPtr& plan) {
    State::of(input).distribute(input.optimizer, plan);
  };
  duckdb::OptimizerExtension::Register(config, std::move(hook));
  duckdb::ExtensionCallback::Register(config, state_->memory_share);
}

void Engine::begin_statement(StatementSetup setup) {
  state_->memory_share->apply();
  auto runner = std::make_shared<StageRunner>(state_->dispatcher, ++state_->last_query, std::move(setup));
  const std::scoped_lock lock(state_->mutex);
  state_->runner = std::move(runner);
}

StatementOutcome Engine::end_statement() noexcept {
  std::unique_lock lock(state_->mutex);
  const std::shared_ptr<StageRunner> runner = std::exchange(state_->runner, nullptr);
  lock.unlock();
  return runner ? runner->finish() : StatementOutcome{};
}

void Engine::interrupt() {
  if (const std::shared_ptr<StageRunner> runner = state_->current()) runner->interrupt();
}

StageProgress Engine::progress() const {
  const std::shared_ptr<StageRunner> runner = state_->current();
  return runner ? runner->progress() : StageProgress{};
}

int Engine::segment_count() const { return state_->dispatcher.segment_count(); }

void serve_segment(std::unique_ptr<Transport> transport, int threads) {
  Segment(std::move(transport), threads, /*has_process_to_itself=*/true, {}).wait_for_shutdown();
}

}  // namespace merganser
