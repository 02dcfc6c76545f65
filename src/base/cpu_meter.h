// The processor time of one segment's threads, also where several segments share a process.
#pragma once

#include <ctime>
#include <string>
#include <vector>

namespace merganser {

class CpuMeter {
 public:
  explicit CpuMeter(bool has_process_to_itself);

  // For the segment's threads. No other segment of this process has it, and DuckDB's threads inherit it.
  [[nodiscard]] const std::string& thread_name() const { return thread_name_; }

  void start();
  // Since start(). `expected_threads` spares a search for threads while that many are known.
  [[nodiscard]] double seconds(std::size_t expected_threads);

 private:
  void find_threads();
  // Forgets threads that have ended.
  double total();

  bool whole_process_;
  std::string thread_name_;
  std::vector<clockid_t> clocks_;
  double at_start_ = 0;
};

}  // namespace merganser
