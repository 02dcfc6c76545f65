// How code that cannot go on yet is told that it can, so that it need not keep a thread while it waits.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

namespace merganser {

// Whoever keeps a waker calls it exactly once, from another thread and with no lock held.
using Waker = std::function<void()>;

// Lets a thread that may sleep wait for the first of its wakers.
class WakeUp {
 public:
  [[nodiscard]] Waker waker() const {
    return [state = state_] {
      const std::scoped_lock lock(state->mutex);
      state->is_woken = true;
      state->woken.notify_one();
    };
  }

  void wait() const {
    std::unique_lock lock(state_->mutex);
    state_->woken.wait(lock, [this] { return state_->is_woken; });
  }

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable woken;
    bool is_woken = false;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace merganser
