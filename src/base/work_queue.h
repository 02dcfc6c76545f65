// Threads that start jobs in the order in which they were posted. With one thread, the jobs also end in that order.
// A thread is started only when a job finds none idle, so an unused queue costs nothing.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <ctime>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace merganser {

class WorkQueue {
 public:
  explicit WorkQueue(std::string thread_name) : name_(std::move(thread_name)) {}
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  WorkQueue(WorkQueue&&) = delete;
  WorkQueue& operator=(WorkQueue&&) = delete;
  ~WorkQueue() { stop(); }

  // Any thread may post, and posting never blocks. The job must not throw.
  void post(std::function<void()> job);
  // The limit starts at one. Lowering it ends no thread that has started.
  void allow_threads(std::size_t limit);
  // One for each thread that has started.
  [[nodiscard]] std::vector<clockid_t> cpu_clocks() const;
  // Waits for the running jobs. Waiting jobs, and any that are posted later, are dropped.
  void stop();

 private:
  void run();

  std::string name_;
  mutable std::mutex mutex_;  // guards the members below
  std::condition_variable posted_;
  std::deque<std::function<void()>> jobs_;
  bool stopped_ = false;
  std::size_t thread_limit_ = 1;
  std::size_t idle_threads_ = 0;
  std::vector<std::thread> threads_;
  std::vector<clockid_t> clocks_;
};

}  // namespace merganser
