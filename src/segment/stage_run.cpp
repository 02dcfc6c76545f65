#include "segment/stage_run.h"

#include "duck/parallel_for.h"
#include "duck/physical_query.h"
#include "duck/ranked_rows.h"
#include "duck/serialization.h"
#include "duckdb/execution/operator/scan/physical_empty_result.hpp"
#include "exec/exchange/hold_sink.h"
#include "exec/join/join_operator.h"
#include "scan/scan_kinds.h"
#include "segment/fast_kernels.h"
#include "segment/grouping_choice.h"
#include "segment/stage_operators.h"
#include "segment/taking_scan.h"
#include "stage/two_phase.h"

namespace merganser {
namespace {

using duckdb::PhysicalOperator;

PhysicalOperator& no_rows(const LogicalStep& step, duckdb::PhysicalPlanGenerator& generator) {
  return generator.Make<duckdb::PhysicalEmptyResult>(step.types, 0);
}

}  // namespace

StageRun::StageRun(const QueryParts& query, RunStage command) : query_(query), command_(std::move(command)) {
  for (KeyFilterSpec& spec : command_.filters) {
    filter_specs_.push_back(std::make_shared<KeyFilterSpec>(std::move(spec)));
  }
}

std::shared_ptr<Hold> StageRun::run(Done& facts) {
  const duckdb::ErrorData error = run_physical_query(
      query_.connection, [this](Generator& generator) -> PhysicalOperator& { return plan_root(generator); },
      query_.stage_done);
  // A file that changed is the likelier cause of any error in reading it.
  for (const auto& check : scan_checks_) {
    check(error);
  }
  if (error.HasError()) {
    error.Throw();
  }
  query_.cancellation.check();  // A cancelled scan ends without waiting for the rows that it asked for.
  query_.exchange.put(command_.output, hold_);
  report(facts);
  return hold_;
}

PhysicalOperator& StageRun::plan_root(Generator& generator) {
  query_.cancellation.check();
  duckdb::ClientContext& client = query_.client();
  const OperatorPtr plan = deserialize_plan(client, command_.plan);
  for_each_step(*plan, [this](LogicalStep& step) { step.planner = this; });
  plan->EstimateCardinality(client);
  use_fast_kernels(*plan);
  top_n_bounds_.find_in(*plan);
  hold_ = command_.settle ? query_.exchange.hold(command_.output)
                          : std::make_shared<Hold>(plan->types, query_.exchange.segment(), query_.memory);
  PhysicalOperator& rows = generator.CreatePlan(*plan);
  claim_memory();
  PhysicalOperator& sink = generator.Make<HoldSink>(client, hold_, command_.spec, query_.cancellation, rows);
  lone_task_seconds_ = static_cast<HoldSink&>(sink).lone_task_seconds();
  return sink;
}

PhysicalOperator& StageRun::plan(LogicalStep& step, Generator& generator) {
  return std::visit([&](const auto& what) -> PhysicalOperator& { return plan_step(what, step, generator); }, step.step);
}

PhysicalOperator& StageRun::plan_step(const ReadStep& read, LogicalStep& step, Generator& generator) {
  JoinState& join = joins_[read.join];
  std::atomic<std::uint64_t>* moved = read.side == JoinSide::kBuild ? &join.build_bytes_moved : &join.probe_bytes_moved;
  return slowed_if_asked(generator.Make<HoldSource>(step.types, read.rows, query_.exchange, read.scan, moved),
                         generator);
}

PhysicalOperator& StageRun::plan_step(const ScanStep& scan, LogicalStep& step, Generator& generator) {
  return slowed_if_asked(plan_scan(scan, step, generator), generator);
}

PhysicalOperator& StageRun::slowed_if_asked(PhysicalOperator& source, Generator& generator) const {
  return query_.feigns_slowness ? generator.Make<ChunkOperator>(source.types, source, slowing) : source;
}

PhysicalOperator& StageRun::plan_scan(const ScanStep& scan, LogicalStep& step, Generator& generator) {
  std::vector<ScanFilter> filters;
  filters.reserve(scan.filters.size());
  for (const FilterUse& use : scan.filters) {
    filters.push_back({.filter = &filter_for(use), .column = use.column});
  }
  // A taking scan calls this while the stage runs, when the step is gone.
  const auto open = [this, scan, filters](RowClaims claims, std::vector<FileShare> files, OperatorPtr shipped) {
    OpenScan opened = open_scan(scan, {.client = query_.client(),
                                       .segment = query_.exchange.segment(),
                                       .segments = query_.exchange.segment_count(),
                                       .files = std::move(files),
                                       .cancellation = query_.cancellation,
                                       .kept_pages = query_.kept_pages,
                                       .filters = filters,
                                       .shipped_operator = std::move(shipped),
                                       .claims = std::move(claims)});
    if (opened.plan) {
      use_fast_kernels(*opened.plan);
      top_n_bounds_.attach(scan, *opened.plan);
    }
    return opened;
  };
  if (std::shared_ptr<ScanPortion> portion = query_.portions.find(scan.number)) {
    const auto open_stretch = [open](RowClaims claims, std::vector<FileShare> files) {
      return open(std::move(claims), std::move(files), nullptr).plan;
    };
    return plan_taking_scan(std::move(portion), open_stretch, query_.pace, generator);
  }
  OpenScan opened = open({}, command_.share.empty() ? std::vector<FileShare>() : command_.share.at(scan.number).files,
                         step.children.empty() ? nullptr : std::move(step.children[0]));
  step.children.clear();
  if (opened.check_afterwards) {
    scan_checks_.push_back(std::move(opened.check_afterwards));
  }
  return opened.plan ? generator.CreatePlan(*opened.plan) : no_rows(step, generator);
}

PhysicalOperator& StageRun::plan_step(const FilterStep& filter, LogicalStep& step, Generator& generator) {
  const std::uint32_t column = filter.filter.column;
  return generator.Make<ChunkOperator>(step.types, generator.CreatePlan(*step.children[0]),
                                       [&shared = filter_for(filter.filter), column, type = step.types[column]] {
                                         return filtering(shared, column, type);
                                       });
}

PhysicalOperator& StageRun::plan_step(const FirstSegmentStep& /*first*/, LogicalStep& step, Generator& generator) {
  return query_.exchange.segment() == 0 ? generator.CreatePlan(*step.children[0]) : no_rows(step, generator);
}

PhysicalOperator& StageRun::plan_step(const JoinStep& join, LogicalStep& step, Generator& generator) {
  JoinState& state = joins_[join.join];
  if (command_.settle && command_.settle->join == join.join) {
    return generator.Make<CopiedRowsSource>(step.types, query_.exchange, join.build, join.spec, command_.settle->words,
                                            state.record);
  }
  if (join.joined_probe_columns) {
    return generator.Make<ChunkOperator>(step.types, generator.CreatePlan(*step.children[0]),
                                         [spec = join.spec, columns = *join.joined_probe_columns, &state] {
                                           return recording_matches(spec, columns, state.record);
                                         });
  }
  auto earlier = prepared_joins_.extract(&step);
  PreparedJoin prepared = earlier ? std::move(earlier.mapped()) : prepare_join(step, nullptr, generator);
  return generator.Make<JoinOperator>(step.types, std::move(prepared.build), *prepared.probe);
}

StageRun::PreparedJoin StageRun::prepare_join(LogicalStep& step, const SharedTable* shared, Generator& generator) {
  const auto& join = std::get<JoinStep>(step.step);
  JoinState& state = joins_[join.join];
  PhysicalOperator& child = generator.CreatePlan(*step.children[0]);
  const JoinContext context{
      .client = query_.client(), .memory = query_.memory, .cancellation = query_.cancellation, .record = state.record};
  // The shape does not take the logical child's types, to which planning EXCEPT ALL has added one.
  JoinShape shape(join.spec, child.GetTypes(), query_.exchange.hold(join.build.hold)->types(),
                  step.expressions.empty() ? nullptr : std::move(step.expressions[0]));
  if (shared != nullptr) {
    shared->keep_group_columns(shape);
  }
  const std::unique_ptr<SliceSource> build_rows = query_.exchange.open(join.build, &state.build_bytes_moved);
  std::unique_ptr<BuildSide> build = BuildSide::prepare(context, std::move(shape), *build_rows);
  spills_a_join_ |= build->spilled != nullptr;
  return {.probe = &child, .build = std::move(build)};
}

PhysicalOperator& StageRun::plan_step(const CountStep& count, LogicalStep& step, Generator& generator) {
  std::atomic<std::uint64_t>* rows = nullptr;
  if (count.target == CountStep::Target::kCounter) {
    rows = &counters_[count.id];
  } else {
    JoinRecord& record = joins_[count.id].record;
    rows = std::array{&record.build_rows, &record.probe_rows, &record.output_rows}.at(
        static_cast<std::size_t>(count.target));
  }
  return generator.Make<ChunkOperator>(step.types, generator.CreatePlan(*step.children[0]),
                                       [rows] { return counting(*rows); });
}

PhysicalOperator& StageRun::plan_step(const AggregateStep& phase, LogicalStep& step, Generator& generator) {
  apply_phase(step, phase);
  auto& aggregate = step.children[0]->Cast<duckdb::LogicalAggregate>();
  const GroupingContext context{
      .client = query_.client(), .memory = query_.memory, .cancellation = query_.cancellation};
  std::optional<SharedTable> shared = SharedTable::find(aggregate);
  if (!shared) {
    return plan_grouping(aggregate, context, generator);
  }

  PreparedJoin prepared = prepare_join(shared->join(), &*shared, generator);
  BuildSide& build = *prepared.build;
  prepared_joins_[&shared->join()] = std::move(prepared);
  if (!shared->group_by_table_row(build)) {
    return plan_grouping(aggregate, context, generator);
  }
  joins_[std::get<JoinStep>(shared->join().step).join].groups_in_table = true;
  return generator.Make<ChunkOperator>(step.types, plan_grouping(aggregate, context, generator),
                                       [fetch = shared->fetching_groups(*build.table)] { return fetch; });
}

PhysicalOperator& StageRun::plan_step(const LeadingRowsStep& leading, LogicalStep& step, Generator& generator) {
  return plan_leading_rows(*step.expressions[0], leading.ranks, generator.CreatePlan(*step.children[0]), generator);
}

PhysicalOperator& StageRun::plan_step(const SegmentNumberStep& /*number*/, LogicalStep& step, Generator& generator) {
  return generator.Make<ChunkOperator>(
      step.types, generator.CreatePlan(*step.children[0]),
      [number = duckdb::Value::BIGINT(query_.exchange.segment())] { return appending(number); });
}

KeyFilter& StageRun::filter_for(const FilterUse& use) {
  return filters_.try_emplace(use.use, filter_specs_.at(use.filter)).first->second;
}

// DuckDB's operators size themselves by what they think is free, which our holds and tables are not.
void StageRun::claim_memory() {
  duckdb::ClientContext& client = query_.client();
  const MemoryBudget& memory = query_.memory;
  const std::uint64_t ours = memory.reserved() + memory.available(MemoryUse::kHold) +
                             (spills_a_join_ ? memory.available(MemoryUse::kTable) : 0);
  memory_claim_ = duckdb::TemporaryMemoryManager::Get(client).Register(client);
  memory_claim_->SetMinimumReservation(ours);
  memory_claim_->SetRemainingSizeAndUpdateReservation(client, ours);
}

void StageRun::report(Done& facts) const {
  const adapt::Sizes sizes = hold_->sizes();
  facts.rows = sizes.rows;
  facts.null_key_rows = sizes.null_key_rows;
  facts.bytes = sizes.wire_bytes;
  for (const auto& [id, join] : joins_) {
    if (id == 0) {
      continue;
    }
    facts.joins.push_back({.join = id,
                           .counts = join.record.counts(),
                           .build_bytes_moved = join.build_bytes_moved,
                           .probe_bytes_moved = join.probe_bytes_moved,
                           .matches = join.record.matches().words()});
    facts.joins.back().counts.groups_in_table = join.groups_in_table;
  }
  for (const auto& [counter, rows] : counters_) {
    facts.counters.push_back({.counter = counter, .rows = rows});
  }
  if (thread_count(query_.client()) > 1) {
    facts.serial_seconds = *lone_task_seconds_;
  }
  for (const auto& [use, filter] : filters_) {
    facts.filters.push_back({.use = use, .counts = filter.counts()});
  }
}

}  // namespace merganser
