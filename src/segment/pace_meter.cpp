#include "segment/pace_meter.h"

#include <unistd.h>

#include <algorithm>

namespace merganser {
namespace {

// In steps a nanosecond. Each step waits for the one before, so the cache and the compiler play no part.
double processor_speed() {
  constexpr int kSteps = 4000;
  constexpr int kTries = 3;
  auto least = std::chrono::nanoseconds::max();
  for (int tries = 0; tries < kTries; ++tries) {
    const auto start = std::chrono::steady_clock::now();
    std::uint64_t value = 3;
    for (int step = 0; step < kSteps; ++step) {
      value *= value;
      asm volatile("" : "+r"(value));  // NOLINT(hicpp-no-assembler): it keeps the loop
    }
    least = std::min<std::chrono::nanoseconds>(least, std::chrono::steady_clock::now() - start);
  }
  return kSteps / static_cast<double>(least.count() + 1);
}

}  // namespace

PaceMeter::PaceMeter(std::function<double()> cpu_seconds, int segments_on_machine)
    : cpu_seconds_(std::move(cpu_seconds)), segments_on_machine_(segments_on_machine) {}

void PaceMeter::add_since(const Reading& start) {
  static const auto kCores = static_cast<double>(::sysconf(_SC_NPROCESSORS_ONLN));
  const Reading end = now();
  const double seconds = std::chrono::duration<double>(end.time - start.time).count();
  // Where segments outnumber the cores, one that happened to run first is no faster than the others.
  const double cpu_seconds =
      std::clamp(end.cpu_seconds - start.cpu_seconds, 0.0, seconds * kCores / segments_on_machine_);
  const double work = cpu_seconds * processor_speed();
  const std::scoped_lock lock(mutex_);
  total_ = {.seconds = total_.seconds + seconds, .work = total_.work + work};
}

adapt::Pace PaceMeter::total() {
  const std::scoped_lock lock(mutex_);
  return total_;
}

}  // namespace merganser
