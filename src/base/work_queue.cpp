#include "base/work_queue.h"

#include <pthread.h>

#include <utility>

namespace merganser {

void WorkQueue::post(std::function<void()> job) {
  {
    const std::scoped_lock lock(mutex_);
    if (stopped_) {
      return;
    }
    jobs_.push_back(std::move(job));
    if (jobs_.size() > idle_threads_ && threads_.size() < thread_limit_) {
      threads_.emplace_back([this] { run(); });
      pthread_setname_np(threads_.back().native_handle(), name_.c_str());
      pthread_getcpuclockid(threads_.back().native_handle(), &clocks_.emplace_back());
    }
  }
  posted_.notify_one();
}

void WorkQueue::allow_threads(std::size_t limit) {
  const std::scoped_lock lock(mutex_);
  thread_limit_ = limit;
}

std::vector<clockid_t> WorkQueue::cpu_clocks() const {
  const std::scoped_lock lock(mutex_);
  return clocks_;
}

void WorkQueue::stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  std::vector<std::thread> threads = std::exchange(threads_, {});
  const std::deque<std::function<void()>> dropped = std::exchange(jobs_, {});
  lock.unlock();
  posted_.notify_all();
  for (std::thread& thread : threads) {
    thread.join();
  }
}

void WorkQueue::run() {
  while (true) {
    std::unique_lock lock(mutex_);
    ++idle_threads_;
    posted_.wait(lock, [this] { return stopped_ || !jobs_.empty(); });
    --idle_threads_;
    if (stopped_) {
      return;
    }
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
  }
}

}  // namespace merganser
