#include "duck/parallel_for.h"

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "base/serial_time.h"
#include "duckdb/parallel/task_scheduler.hpp"

namespace merganser {
namespace {

// Shared with helpers that may start only when all is done. DuckDB's TaskExecutor would spin while it waits.
class Loop {
 public:
  Loop(std::size_t tasks, const std::function<void(std::size_t)>& work) : tasks_(tasks), work_(work) {}

  void help() {
    for (std::size_t task = next_++; task < tasks_; task = next_++) {
      std::exception_ptr error;
      try {
        work_(task);
      } catch (...) {
        error = std::current_exception();
      }
      const std::scoped_lock lock(mutex_);
      if (!error_) {
        error_ = error;
      }
      if (++done_ == tasks_) {
        all_done_.notify_one();
      }
    }
  }

  void wait() {
    std::unique_lock lock(mutex_);
    all_done_.wait(lock, [this] { return done_ == tasks_; });
    if (error_) {
      std::rethrow_exception(error_);
    }
  }

 private:
  std::size_t tasks_;
  const std::function<void(std::size_t)>& work_;
  std::atomic<std::size_t> next_{0};
  std::mutex mutex_;  // guards the rest
  std::condition_variable all_done_;
  std::size_t done_ = 0;
  std::exception_ptr error_;
};

class Helper : public duckdb::Task {
 public:
  explicit Helper(std::shared_ptr<Loop> loop) : loop_(std::move(loop)) {}
  duckdb::TaskExecutionResult Execute(duckdb::TaskExecutionMode /*mode*/) override {
    loop_->help();
    return duckdb::TaskExecutionResult::TASK_FINISHED;
  }

 private:
  std::shared_ptr<Loop> loop_;
};

}  // namespace

std::size_t thread_count(duckdb::ClientContext& client) {
  return duckdb::TaskScheduler::GetScheduler(client).NumberOfThreads();
}

void parallel_for(duckdb::ClientContext& client, std::size_t tasks, const std::function<void(std::size_t)>& work) {
  if (tasks == 1) {
    return work(0);
  }
  const SharedWork shared;
  duckdb::TaskScheduler& scheduler = duckdb::TaskScheduler::GetScheduler(client);
  const auto producer = scheduler.CreateProducer();
  const auto loop = std::make_shared<Loop>(tasks, work);
  for (std::size_t helper = 1; helper < std::min(tasks, thread_count(client)); ++helper) {
    scheduler.ScheduleTask(*producer, duckdb::make_shared_ptr<Helper>(loop));
  }
  loop->help();
  for (duckdb::shared_ptr<duckdb::Task> unstarted; scheduler.GetTaskFromProducer(*producer, unstarted);) {
  }
  loop->wait();
}

}  // namespace merganser
