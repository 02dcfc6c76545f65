// A thread that runs jobs in the order posted. It starts with the first, so that an unused one costs nothing.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace merganser {

class WorkQueue {
 public:
  explicit WorkQueue(std::string thread_name) : name_(std::move(thread_name)) {}
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  WorkQueue(WorkQueue&&) = delete;
  WorkQueue& operator=(WorkQueue&&) = delete;
  ~WorkQueue() { stop(); }

  // Any thread; never blocks. The job must not throw.
  void post(std::function<void()> job);
  // Waits for the running job, and drops the rest and all later ones.
  void stop();

 private:
  void run();

  std::string name_;
  std::mutex mutex_;  // guards the rest
  std::condition_variable posted_;
  std::deque<std::function<void()>> jobs_;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace merganser
