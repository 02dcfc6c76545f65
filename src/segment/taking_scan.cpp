#include "segment/taking_scan.h"

#include "duck/parallel_for.h"
#include "exec/exchange/hold_source.h"

namespace merganser {
namespace {

// DuckDB puts a filter and a projection above a scan that cannot do all of its work. They are the same for each
// stretch.
duckdb::reference<duckdb::PhysicalOperator>& scan_under(duckdb::reference<duckdb::PhysicalOperator>& op) {
  return op.get().children.empty() ? op : scan_under(op.get().children[0]);
}

struct OpenStretch {
  duckdb::unique_ptr<duckdb::PhysicalPlan> plan;  // null for the first, which is part of the stage's plan
  const duckdb::PhysicalOperator* scan = nullptr;
  duckdb::unique_ptr<duckdb::GlobalSourceState> state;
};

struct TakingState : duckdb::GlobalSourceState {
  idx_t MaxThreads() override { return threads; }

  idx_t threads = 1;
  std::mutex mutex;  // guards the rest
  std::deque<OpenStretch> stretches;
  std::optional<PaceMeter::Reading> started_at;  // while the first stretch is being read
};

struct TakingThreadState : duckdb::LocalSourceState {
  std::size_t number = 0;
  const OpenStretch* stretch = nullptr;  // null between two
  duckdb::unique_ptr<duckdb::LocalSourceState> state;
};

class TakingScan : public duckdb::PhysicalOperator {
 public:
  TakingScan(duckdb::PhysicalPlan& plan, PhysicalOperator& first, std::shared_ptr<ScanPortion> portion,
             StretchOpener open, PaceMeter& pace)
      : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, first.types, first.estimated_cardinality),
        first_(first),
        portion_(std::move(portion)),
        open_(std::move(open)),
        pace_(pace) {}

  [[nodiscard]] std::string GetName() const override { return "MERGANSER_SCAN"; }
  [[nodiscard]] bool IsSource() const override { return true; }
  [[nodiscard]] bool ParallelSource() const override { return true; }
  [[nodiscard]] duckdb::OrderPreservationType SourceOrder() const override {
    return duckdb::OrderPreservationType::NO_ORDER;
  }

  duckdb::unique_ptr<duckdb::GlobalSourceState> GetGlobalSourceState(duckdb::ClientContext& client) const override {
    auto shared = duckdb::make_uniq<TakingState>();
    shared->threads = thread_count(client);
    return shared;
  }
  duckdb::unique_ptr<duckdb::LocalSourceState> GetLocalSourceState(
      duckdb::ExecutionContext& /*context*/, duckdb::GlobalSourceState& /*shared*/) const override {
    return duckdb::make_uniq<TakingThreadState>();
  }
  duckdb::ProgressData GetProgress(duckdb::ClientContext& /*client*/,
                                   duckdb::GlobalSourceState& /*shared*/) const override {
    return {.done = portion_->part_begun(), .total = 1};
  }

 protected:
  duckdb::SourceResultType GetDataInternal(duckdb::ExecutionContext& context, DataChunk& out,
                                           duckdb::OperatorSourceInput& input) const override {
    auto& shared = input.global_state.Cast<TakingState>();
    auto& own = input.local_state.Cast<TakingThreadState>();
    while (true) {
      if (own.stretch == nullptr) {
        const Polled polled = own.number == 0 ? Polled::kRows : portion_->poll(own.number, waker_of(input));
        if (polled != Polled::kRows) {
          return source_result_of(polled);
        }
        own.stretch = &open_stretch(context.client, shared, own.number);
        own.state = own.stretch->scan->GetLocalSourceState(context, *own.stretch->state);
      }
      duckdb::OperatorSourceInput inner{*own.stretch->state, *own.state, input.interrupt_state};
      const duckdb::SourceResultType result = own.stretch->scan->GetData(context, out, inner);
      if (result != duckdb::SourceResultType::FINISHED) {
        return result;
      }
      own.state = nullptr;
      own.stretch = nullptr;
      ++own.number;
      const std::scoped_lock lock(shared.mutex);
      if (const auto start = std::exchange(shared.started_at, std::nullopt)) {
        pace_.add_since(*start);
      }
    }
  }

 private:
  const OpenStretch& open_stretch(duckdb::ClientContext& client, TakingState& shared, std::size_t number) const {
    const std::scoped_lock lock(shared.mutex);
    if (number < shared.stretches.size()) {
      return shared.stretches[number];
    }
    OpenStretch opened{.plan = nullptr, .scan = &first_, .state = nullptr};
    if (number == 0) {
      shared.started_at = pace_.now();
    } else {
      opened.plan = duckdb::PhysicalPlanGenerator(client).Plan(
          open_({.portion = portion_, .stretch = number}, portion_->files_of(number)));
      duckdb::reference<PhysicalOperator> root = opened.plan->Root();
      opened.scan = &scan_under(root).get();
    }
    opened.state = opened.scan->GetGlobalSourceState(client);
    return shared.stretches.emplace_back(std::move(opened));
  }

  const PhysicalOperator& first_;
  std::shared_ptr<ScanPortion> portion_;
  StretchOpener open_;
  PaceMeter& pace_;
};

}  // namespace

duckdb::PhysicalOperator& plan_taking_scan(std::shared_ptr<ScanPortion> portion, StretchOpener open, PaceMeter& pace,
                                           duckdb::PhysicalPlanGenerator& generator) {
  duckdb::reference<duckdb::PhysicalOperator> root =
      generator.CreatePlan(*open({.portion = portion}, portion->files_of(0)));
  auto& scan = scan_under(root);
  scan = generator.Make<TakingScan>(scan.get(), std::move(portion), std::move(open), pace);
  return root;
}

}  // namespace merganser
