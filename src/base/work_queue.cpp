#include "base/work_queue.h"

#include <pthread.h>

namespace merganser {

void WorkQueue::post(std::function<void()> job) {
  {
    const std::scoped_lock lock(mutex_);
    if (stopped_) return;
    jobs_.push_back(std::move(job));
    if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  }
  posted_.notify_one();
}

void WorkQueue::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
  }
  posted_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void WorkQueue::run() {
  pthread_setname_np(pthread_self(), name_.c_str());
  while (true) {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [this] { return stopped_ || !jobs_.empty(); });
    if (stopped_) return;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
  }
}

}  // namespace merganser
