#include "base/serial_time.h"

#include <ctime>
#include <utility>

namespace merganser {
namespace {

thread_local double shared_seconds = 0;
thread_local double taken_seconds = 0;

double thread_seconds() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) * 1e-9);
}

}  // namespace

double take_serial_seconds() {
  const double serial = thread_seconds() - shared_seconds;
  return serial - std::exchange(taken_seconds, serial);
}

SharedWork::SharedWork() : start_(thread_seconds()), shared_before_(shared_seconds) {}

SharedWork::~SharedWork() { shared_seconds = shared_before_ + (thread_seconds() - start_); }

}  // namespace merganser
