#include "coordinator/engine.h"

#include "coordinator/distributed_operator.h"
#include "duck/memory_share.h"
#include "duck/optimizer_hook.h"
#include "planner/optimize.h"
#include "scan/lake/lake_files.h"
#include "stage/description.h"

namespace merganser {
namespace {

constexpr duckdb::idx_t kServedMemoryParts = 16;

// Lists the part's stages at once. The operator that takes its place yields no rows.
OperatorPtr explain_part(Query& query, duckdb::ClientContext& client, DistributedPart part, bool writes_files) {
  OperatorPtr nothing = duckdb::make_uniq<duckdb::LogicalEmptyResult>(part.plan->types, part.bindings);
  nothing->SetEstimatedCardinality(part.plan->estimated_cardinality);
  query.run_part(client, std::move(part), {}, writes_files);
  return nothing;
}

}  // namespace

struct Engine::State {
  State(std::shared_ptr<SegmentSet> shared, bool served) : segments(std::move(shared)), is_served(served) {}

  [[nodiscard]] std::shared_ptr<Query> open_query() const {
    const std::scoped_lock lock(mutex);
    return query;
  }

  // Returns false for a plan that is left to the coordinator's DuckDB.
  bool distribute(duckdb::Optimizer& optimizer, OperatorPtr& plan) {
    const std::shared_ptr<Query> running = open_query();
    if (!running || running->setup().client != &optimizer.context) {
      return false;
    }
    const StatementSetup& setup = running->setup();
    const LakeScans lake_scans(optimizer.context, plan);
    const bool writes = setup.write.has_value();
    const bool one_segment = segments->dispatcher().segment_count() == 1;
    const bool is_for_segments =
        is_served ? needs_shared_resources(*plan, one_segment) : !one_segment || gains_on_one_segment(*plan);
    if (!writes && !is_for_segments) {
      return false;
    }
    duckdb::ClientContext& client = optimizer.context;
    optimize_for_segments(optimizer, plan, setup.settings, setup.table_of);
    for (const std::string& name : lake_scans.settle(plan)) {
      running->listener().operator_left_on_one_segment(name);
    }
    const auto replace = [&](DistributedPart part, bool is_whole_plan) {
      const bool writes_files = writes && is_whole_plan;
      return setup.explain_only ? explain_part(*running, client, std::move(part), writes_files)
                                : make_distributed_operator(std::move(part), running, driver, writes_files);
    };
    const auto stays = [&](const Operator& op) {
      if (!one_segment) {
        running->listener().operator_left_on_one_segment(operator_name(op));
      }
    };
    split_plan(client, plan,
               {.one_segment = one_segment && !is_served, .whole_plan = writes, .replace = replace, .stays = stays});
    return true;
  }

  std::shared_ptr<SegmentSet> segments;
  bool is_served;
  WorkQueue driver{"coordinator"};
  duckdb::shared_ptr<DefaultMemoryShare> memory_share = duckdb::make_shared_ptr<DefaultMemoryShare>(
      default_memory_limit(segments->first_resources()), is_served ? kServedMemoryParts : 1);

  mutable std::mutex mutex;  // guards `query`
  std::shared_ptr<Query> query;
};

std::shared_ptr<SegmentSet> Engine::start_segments(std::vector<std::unique_ptr<Transport>> transports, int threads) {
  return std::make_shared<SegmentSet>(std::move(transports), threads);
}

Engine::Engine(std::shared_ptr<SegmentSet> segments, bool is_served)
    : state_(std::make_unique<State>(std::move(segments), is_served)) {}

Engine::~Engine() = default;

void Engine::install(duckdb::DBConfig& config) {
  add_optimizer_hook(config, [&state = *state_](duckdb::Optimizer& optimizer, OperatorPtr& plan) {
    return state.distribute(optimizer, plan);
  });
  duckdb::ExtensionCallback::Register(config, state_->memory_share);
}

void Engine::begin_statement(StatementSetup setup) {
  state_->memory_share->apply();
  auto query = std::make_shared<Query>(*state_->segments, std::move(setup));
  const std::scoped_lock lock(state_->mutex);
  state_->query = std::move(query);
}

StatementOutcome Engine::end_statement() noexcept {
  std::unique_lock lock(state_->mutex);
  const std::shared_ptr<Query> query = std::exchange(state_->query, nullptr);
  lock.unlock();
  return query ? query->finish() : StatementOutcome{};
}

void Engine::share_change(SessionChange change) { state_->segments->dispatcher().share_change(std::move(change)); }

void Engine::check_segments() const { state_->segments->dispatcher().throw_if_failed(); }

bool Engine::has_lost_segment() const { return state_->segments->dispatcher().has_failed(); }

void Engine::interrupt() {
  if (const std::shared_ptr<Query> query = state_->open_query()) {
    query->interrupt();
  }
}

StageProgress Engine::progress() const {
  const std::shared_ptr<Query> query = state_->open_query();
  return query ? query->progress() : StageProgress{};
}

int Engine::segment_count() const { return state_->segments->dispatcher().segment_count(); }

void serve_segment(std::unique_ptr<Transport> transport, int threads) {
  Segment(std::move(transport), threads, /*has_process_to_itself=*/true, {}).wait_for_shutdown();
}

}  // namespace merganser
