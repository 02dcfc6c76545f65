// Measures how fast a segment works during a stage's scans. adapt/segment_speeds.h says why it is measured so.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>

#include "adapt/segment_speeds.h"

namespace merganser {

// Any thread may call any member.
class PaceMeter {
 public:
  struct Reading {
    std::chrono::steady_clock::time_point time;
    double cpu_seconds = 0;
  };

  PaceMeter(std::function<double()> cpu_seconds, int segments_on_machine);

  [[nodiscard]] Reading now() const {
    return {.time = std::chrono::steady_clock::now(), .cpu_seconds = cpu_seconds_()};
  }
  void add_since(const Reading& start);
  [[nodiscard]] adapt::Pace total();

 private:
  std::function<double()> cpu_seconds_;
  int segments_on_machine_;
  std::mutex mutex_;  // guards total_
  adapt::Pace total_;
};

}  // namespace merganser
