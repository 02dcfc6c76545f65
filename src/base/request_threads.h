// Threads that wait for an object store. A request takes tens of milliseconds and little CPU, so there are many more of
// these than cores.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace merganser {

inline constexpr std::size_t kRequestsInFlight = 64;

// Calls `request(0)` to `request(count - 1)`, and rethrows the first error.
inline void request_all(std::size_t count, const std::function<void(std::size_t)>& request) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (std::size_t i = next++; i < count; i = next++) {
        request(i);
      }
    } catch (...) {
      next = count;
      const std::scoped_lock lock(mutex);
      failure = failure ? failure : std::current_exception();
    }
  };
  std::vector<std::jthread> threads;
  while (threads.size() + 1 < std::min(count, kRequestsInFlight)) {
    threads.emplace_back(work);
  }
  work();
  threads.clear();
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace merganser
