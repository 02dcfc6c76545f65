#include "hold/parallel_for.h"

#include "duckdb/parallel/task_executor.hpp"
#include "duckdb/parallel/task_scheduler.hpp"

namespace merganser {
namespace {

class IndexedTask : public duckdb::BaseExecutorTask {
 public:
  IndexedTask(duckdb::TaskExecutor& owner, const std::function<void(std::size_t)>& work, std::size_t index)
      : BaseExecutorTask(owner), work_(work), index_(index) {}
  void ExecuteTask() override { work_(index_); }

 private:
  const std::function<void(std::size_t)>& work_;
  std::size_t index_;
};

}  // namespace

std::size_t thread_count(duckdb::ClientContext& client) {
  return duckdb::TaskScheduler::GetScheduler(client).NumberOfThreads();
}

void parallel_for(duckdb::ClientContext& client, std::size_t tasks, const std::function<void(std::size_t)>& work) {
  if (tasks == 1) return work(0);
  duckdb::TaskExecutor executor(duckdb::TaskScheduler::GetScheduler(client));
  for (std::size_t i = 0; i < tasks; ++i) executor.ScheduleTask(duckdb::make_uniq<IndexedTask>(executor, work, i));
  executor.WorkOnTasks();
}

}  // namespace merganser
