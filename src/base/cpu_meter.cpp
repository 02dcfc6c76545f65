#include "base/cpu_meter.h"

#include <atomic>
#include <filesystem>
#include <fstream>

namespace merganser {
namespace {

// Linux's encoding of a thread's clock, which pthread_getcpuclockid gives only for a pthread_t.
clockid_t clock_of(unsigned thread) { return static_cast<clockid_t>((~thread << 3U) | 6U); }

}  // namespace

CpuMeter::CpuMeter(bool has_process_to_itself) : whole_process_(has_process_to_itself) {
  static std::atomic<unsigned> meters{0};
  thread_name_ = "segment-" + std::to_string(meters++ % 10'000'000);
  if (whole_process_) {
    clocks_.push_back(CLOCK_PROCESS_CPUTIME_ID);
  }
}

double CpuMeter::seconds(std::vector<clockid_t> known, std::size_t others) {
  const std::scoped_lock lock(mutex_);
  const std::size_t expected_threads = known.size() + others;
  if (!whole_process_ && others == 0) {
    clocks_ = std::move(known);
    return total();
  }
  const double so_far = total();
  if (whole_process_ || clocks_.size() >= expected_threads) {
    return so_far;
  }
  find_threads();
  return total();
}

void CpuMeter::find_threads() {
  clocks_.clear();
  std::error_code ignored;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    std::string name;
    std::getline(std::ifstream(task.path() / "comm"), name);
    if (name == thread_name_) {
      clocks_.push_back(clock_of(std::stoul(task.path().filename())));
    }
  }
}

double CpuMeter::total() {
  double seconds = 0;
  std::erase_if(clocks_, [&](clockid_t clock) {
    timespec used{};
    if (clock_gettime(clock, &used) != 0) {
      return true;
    }
    seconds += static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) * 1e-9);
    return false;
  });
  return seconds;
}

}  // namespace merganser
