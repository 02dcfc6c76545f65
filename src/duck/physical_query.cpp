#include "duck/physical_query.h"

#include <thread>

#include "base/serial_time.h"
#include "duckdb/execution/executor.hpp"
#include "duckdb/parser/statement/logical_plan_statement.hpp"
#include "duckdb/planner/operator/logical_extension_operator.hpp"

namespace merganser {
namespace {

// This one operator is all that DuckDB sees of the query's logical plan.
class ReadyMadePlan : public duckdb::LogicalExtensionOperator {
 public:
  explicit ReadyMadePlan(const OperatorMaker& make_operators) : make_operators_(make_operators) {
    types = {duckdb::LogicalType::BOOLEAN};
  }
  duckdb::PhysicalOperator& CreatePlan(duckdb::ClientContext& /*client*/,
                                       duckdb::PhysicalPlanGenerator& generator) override {
    return make_operators_(generator);
  }
  // Turning the optimizer off instead would also give windows their quadratic algorithms.
  [[nodiscard]] bool RequireOptimizer() const override { return false; }

 protected:
  void ResolveTypes() override { types = {duckdb::LogicalType::BOOLEAN}; }

 private:
  const OperatorMaker& make_operators_;
};

double fraction_done(duckdb::ClientContext& client) {
  duckdb::ProgressData progress;
  duckdb::Executor::Get(client).GetPipelinesProgress(progress);
  return progress.total > 0 ? std::min(progress.done / progress.total, 1.0) : 0;
}

// DuckDB's own loop spins while other threads finish, which takes a core from whoever shares the machine.
void run_pipelines(duckdb::ClientContext& client, duckdb::PendingQueryResult& pending, std::atomic<double>& done) {
  using duckdb::PendingExecutionResult;
  constexpr int kYieldsBeforeSleep = 32;
  constexpr int kLongestSleepMicroseconds = 500;
  constexpr std::chrono::milliseconds kReportEvery(100);
  const SharedWork shared;
  auto next_report = std::chrono::steady_clock::now() + kReportEvery;
  for (int idle = 0; !pending.HasError();) {
    const PendingExecutionResult progress = pending.ExecuteTask();
    if (duckdb::PendingQueryResult::IsResultReady(progress) || pending.HasError()) {
      break;
    }
    if (std::chrono::steady_clock::now() >= next_report) {
      next_report += kReportEvery;
      done = fraction_done(client);
    }
    if (progress == PendingExecutionResult::RESULT_NOT_READY) {
      idle = 0;
    } else if (progress == PendingExecutionResult::BLOCKED) {
      pending.WaitForTask();
    } else if (++idle < kYieldsBeforeSleep) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(std::min(idle, kLongestSleepMicroseconds)));
    }
  }
}

}  // namespace

duckdb::ErrorData run_physical_query(duckdb::Connection& connection, const OperatorMaker& make_operators,
                                     std::atomic<double>& done) {
  const auto pending = connection.PendingQuery(
      duckdb::make_uniq<duckdb::LogicalPlanStatement>(duckdb::make_uniq<ReadyMadePlan>(make_operators)), false);
  run_pipelines(*connection.context, *pending, done);
  if (pending->HasError()) {
    return pending->GetErrorObject();
  }
  const auto result = pending->Execute();
  return result->HasError() ? result->GetErrorObject() : duckdb::ErrorData();
}

}  // namespace merganser
