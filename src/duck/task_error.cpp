#include "duck/task_error.h"

#include "duckdb/execution/executor.hpp"
#include "duckdb/parallel/event.hpp"

namespace merganser {
namespace {

// Never scheduled. An executor drops its events as its query ends, which is the last moment that it has the error.
class TaskErrorKeeper final : public duckdb::Event {
 public:
  TaskErrorKeeper(duckdb::Executor& owner, std::shared_ptr<duckdb::ErrorData> kept)
      : Event(owner), kept_(std::move(kept)) {}
  TaskErrorKeeper(const TaskErrorKeeper&) = delete;
  TaskErrorKeeper& operator=(const TaskErrorKeeper&) = delete;
  TaskErrorKeeper(TaskErrorKeeper&&) = delete;
  TaskErrorKeeper& operator=(TaskErrorKeeper&&) = delete;
  ~TaskErrorKeeper() override {
    if (executor.HasError()) {
      *kept_ = executor.GetError();
    }
  }

  void Schedule() override {}

 private:
  std::shared_ptr<duckdb::ErrorData> kept_;
};

}  // namespace

std::shared_ptr<const duckdb::ErrorData> keep_task_error(duckdb::ClientContext& context) {
  auto kept = std::make_shared<duckdb::ErrorData>();
  duckdb::Executor& executor = context.GetExecutor();
  executor.AddEvent(duckdb::make_shared_ptr<TaskErrorKeeper>(executor, kept));
  return kept;
}

}  // namespace merganser
