#include "segment/stage_run.h"

#include <thread>

#include "duckdb/execution/executor.hpp"
#include "duckdb/execution/operator/scan/physical_empty_result.hpp"
#include "duckdb/parser/statement/logical_plan_statement.hpp"
#include "duckdb/planner/operator/logical_projection.hpp"
#include "exec/exchange/hold_sink.h"
#include "exec/join/join_operator.h"
#include "segment/fast_kernels.h"
#include "segment/grouping_choice.h"
#include "scan/parquet/parquet_scan.h"
#include "duck/serialization.h"
#include "scan/text/text_scan.h"
#include "stage/two_phase.h"
#include "segment/stage_operators.h"

namespace merganser {
namespace {

using duckdb::PhysicalOperator;

// The whole of the query that DuckDB sees. The real plan is read inside that query's transaction, and never meets
// the binder or the column resolver again.
class StageRoot : public duckdb::LogicalExtensionOperator {
 public:
  explicit StageRoot(Stage& stage) : stage_(stage) { types = {LogicalType::BOOLEAN}; }
  PhysicalOperator& CreatePlan(duckdb::ClientContext& /*client*/, duckdb::PhysicalPlanGenerator& generator) override {
    return stage_.plan_root(generator);
  }
  // Turning the optimizer off instead would also give windows their quadratic algorithms.
  [[nodiscard]] bool RequireOptimizer() const override { return false; }

 protected:
  void ResolveTypes() override { types = {LogicalType::BOOLEAN}; }

 private:
  Stage& stage_;
};

double fraction_done(duckdb::ClientContext& client) {
  duckdb::ProgressData progress;
  duckdb::Executor::Get(client).GetPipelinesProgress(progress);
  return progress.total > 0 ? std::min(progress.done / progress.total, 1.0) : 0;
}

// DuckDB's own loop spins while other threads finish, which takes a core from whoever shares the machine.
duckdb::unique_ptr<duckdb::QueryResult> run_query(duckdb::Connection& connection, OperatorPtr plan,
                                                  std::atomic<double>& done) {
  using duckdb::PendingExecutionResult;
  constexpr int kYieldsBeforeSleep = 32;
  constexpr std::chrono::milliseconds kReportEvery(100);
  const auto pending = connection.PendingQuery(duckdb::make_uniq<duckdb::LogicalPlanStatement>(std::move(plan)), false);
  auto next_report = std::chrono::steady_clock::now() + kReportEvery;
  for (int idle = 0; !pending->HasError();) {
    const PendingExecutionResult progress = pending->ExecuteTask();
    if (duckdb::PendingQueryResult::IsResultReady(progress)) break;
    if (std::chrono::steady_clock::now() >= next_report && !pending->HasError()) {
      next_report += kReportEvery;
      done = fraction_done(*connection.context);
    }
    if (progress == PendingExecutionResult::RESULT_NOT_READY) {
      idle = 0;
    } else if (++idle < kYieldsBeforeSleep) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(std::min(idle, 500)));
    }
  }
  if (pending->HasError()) return duckdb::make_uniq<duckdb::MaterializedQueryResult>(pending->GetErrorObject());
  return pending->Execute();
}

PhysicalOperator& no_rows(const LogicalStep& step, duckdb::PhysicalPlanGenerator& generator) {
  return generator.Make<duckdb::PhysicalEmptyResult>(step.types, 0);
}

}  // namespace

Stage::Stage(const SegmentParts& segment, RunStage command) : segment_(segment), command_(std::move(command)) {
  for (KeyFilterSpec& spec : command_.filters)
    filter_specs_.push_back(std::make_shared<KeyFilterSpec>(std::move(spec)));
}

std::shared_ptr<Hold> Stage::run(Done& facts) {
  const auto result =
      run_query(segment_.database.connection(), duckdb::make_uniq<StageRoot>(*this), segment_.stage_done);
  // A file that changed is the likelier cause of any error in reading it.
  check_text_files(segment_.database.client(), text_files_);
  if (result->HasError()) result->ThrowError();
  segment_.exchange.put(command_.output, hold_);
  report(facts);
  return hold_;
}

PhysicalOperator& Stage::plan_root(Generator& generator) {
  segment_.cancellation.check();
  duckdb::ClientContext& client = segment_.database.client();
  const OperatorPtr plan = deserialize_plan(client, command_.plan);
  for_each_step(*plan, [this](LogicalStep& step) { step.planner = this; });
  plan->EstimateCardinality(client);
  use_fast_kernels(*plan);
  hold_ = command_.settle
              ? segment_.exchange.hold(command_.output)
              : std::make_shared<Hold>(plan->types, segment_.exchange.segment(), segment_.database.memory());
  PhysicalOperator& rows = generator.CreatePlan(*plan);
  claim_memory();
  return generator.Make<HoldSink>(client, hold_, command_.spec, segment_.cancellation, rows);
}

PhysicalOperator& Stage::plan(LogicalStep& step, Generator& generator) {
  return std::visit([&](const auto& what) -> PhysicalOperator& { return plan_step(what, step, generator); }, step.step);
}

PhysicalOperator& Stage::plan_step(const ReadStep& read, LogicalStep& step, Generator& generator) {
  JoinState& join = joins_[read.join];
  return generator.Make<HoldSource>(step.types, read.rows, segment_.exchange, read.scan,
                                    read.side == JoinSide::kBuild ? &join.build_bytes_moved : &join.probe_bytes_moved);
}

PhysicalOperator& Stage::plan_step(const ScanStep& scan, LogicalStep& step, Generator& generator) {
  const std::vector<FileShare>& share = scan.shares.at(segment_.exchange.segment());
  if (share.empty()) return no_rows(step, generator);
  duckdb::ClientContext& client = segment_.database.client();
  std::vector<ScanFilter> filters;
  filters.reserve(scan.filters.size());
  for (const FilterUse& use : scan.filters) filters.push_back({.filter = &filter_for(use), .column = use.column});
  if (!scan.is_parquet) text_files_.insert(text_files_.end(), share.begin(), share.end());
  const OperatorPtr get = scan.is_parquet ? open_parquet_scan(client, scan.scan, share, filters, segment_.cancellation)
                                          : open_text_scan(client, scan.scan, share);
  get->SetEstimatedCardinality(scan.rows / scan.shares.size());
  return generator.CreatePlan(*get);
}

PhysicalOperator& Stage::plan_step(const RangeStep& range, LogicalStep& step, Generator& generator) {
  const auto value_at = [&](int segment) {
    const duckdb::hugeint_t position = duckdb::hugeint_t(0, range.count) * segment / segment_.exchange.segment_count();
    return static_cast<std::int64_t>((position * range.increment) + range.start);
  };
  const std::int64_t begin = value_at(segment_.exchange.segment());
  const std::int64_t end = value_at(segment_.exchange.segment() + 1);
  if (begin == end) return no_rows(step, generator);
  auto& get = step.children[0]->Cast<duckdb::LogicalGet>();
  const std::int64_t stop = get.function.name == "range" ? end : end - range.increment;
  get.parameters = {duckdb::Value::BIGINT(begin), duckdb::Value::BIGINT(stop), duckdb::Value::BIGINT(range.increment)};
  return generator.CreatePlan(*step.children[0]);
}

PhysicalOperator& Stage::plan_step(const FilterStep& filter, LogicalStep& step, Generator& generator) {
  const std::uint32_t column = filter.filter.column;
  return generator.Make<ChunkOperator>(step.types, generator.CreatePlan(*step.children[0]),
                                       [&shared = filter_for(filter.filter), column, type = step.types[column]] {
                                         return filtering(shared, column, type);
                                       });
}

PhysicalOperator& Stage::plan_step(const FirstSegmentStep& /*first*/, LogicalStep& step, Generator& generator) {
  return segment_.exchange.segment() == 0 ? generator.CreatePlan(*step.children[0]) : no_rows(step, generator);
}

PhysicalOperator& Stage::plan_step(const JoinStep& join, LogicalStep& step, Generator& generator) {
  JoinState& state = joins_[join.join];
  if (command_.settle && command_.settle->join == join.join) {
    return generator.Make<CopiedRowsSource>(step.types, segment_.exchange, join.build, join.spec,
                                            command_.settle->words, state.record);
  }
  PhysicalOperator& child = generator.CreatePlan(*step.children[0]);
  if (join.joined_probe_columns) {
    return generator.Make<ChunkOperator>(step.types, child,
                                         [spec = join.spec, columns = *join.joined_probe_columns, &state] {
                                           return recording_matches(spec, columns, state.record);
                                         });
  }
  const JoinContext context{.client = segment_.database.client(),
                            .memory = segment_.database.memory(),
                            .cancellation = segment_.cancellation,
                            .record = state.record};
  // Not the logical child's types, to which planning EXCEPT ALL has added one.
  JoinShape shape(join.spec, child.GetTypes(), segment_.exchange.hold(join.build.hold)->types(),
                  step.expressions.empty() ? nullptr : std::move(step.expressions[0]));
  const std::unique_ptr<SliceSource> build_rows = segment_.exchange.open(join.build, &state.build_bytes_moved);
  PhysicalOperator& joined = generator.Make<JoinOperator>(step.types, context, std::move(shape), *build_rows, child);
  spills_a_join_ |= joined.Cast<JoinOperator>().is_spilled();
  return joined;
}

PhysicalOperator& Stage::plan_step(const CountStep& count, LogicalStep& step, Generator& generator) {
  JoinRecord& record = joins_[count.join].record;
  const std::array counters{&record.build_rows, &record.probe_rows, &record.output_rows};
  return generator.Make<ChunkOperator>(
      step.types, generator.CreatePlan(*step.children[0]),
      [rows = counters.at(static_cast<std::size_t>(count.rows))] { return counting(*rows); });
}

PhysicalOperator& Stage::plan_step(const AggregateStep& phase, LogicalStep& step, Generator& generator) {
  apply_phase(step, phase);
  return plan_grouping(step.children[0]->Cast<duckdb::LogicalAggregate>(),
                       {.client = segment_.database.client(),
                        .memory = segment_.database.memory(),
                        .cancellation = segment_.cancellation},
                       generator);
}

KeyFilter& Stage::filter_for(const FilterUse& use) {
  return filters_.try_emplace(use.use, filter_specs_.at(use.filter)).first->second;
}

// DuckDB's operators size themselves by what they think is free, which our holds and tables are not.
void Stage::claim_memory() {
  duckdb::ClientContext& client = segment_.database.client();
  const MemoryBudget& memory = segment_.database.memory();
  const std::uint64_t ours = memory.reserved() + memory.available(MemoryUse::kHold) +
                             (spills_a_join_ ? memory.available(MemoryUse::kTable) : 0);
  memory_claim_ = duckdb::TemporaryMemoryManager::Get(client).Register(client);
  memory_claim_->SetMinimumReservation(ours);
  memory_claim_->SetRemainingSizeAndUpdateReservation(client, ours);
}

void Stage::report(Done& facts) const {
  const adapt::Sizes sizes = hold_->sizes();
  facts.rows = sizes.rows;
  facts.null_key_rows = sizes.null_key_rows;
  facts.bytes = sizes.wire_bytes;
  for (const auto& [id, join] : joins_) {
    if (id == 0) continue;
    facts.joins.push_back({.join = id,
                           .counts = join.record.counts(),
                           .build_bytes_moved = join.build_bytes_moved,
                           .probe_bytes_moved = join.probe_bytes_moved,
                           .matches = join.record.matches().words()});
  }
  for (const auto& [use, filter] : filters_) facts.filters.push_back({.use = use, .counts = filter.counts()});
}

}  // namespace merganser
