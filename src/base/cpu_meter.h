// Measures the processor time of one segment's threads, also where several segments share a process.
#pragma once

#include <ctime>
#include <mutex>
#include <string>
#include <vector>

namespace merganser {

// Any thread may call any member.
class CpuMeter {
 public:
  explicit CpuMeter(bool has_process_to_itself);

  // The name to give the segment's threads. No other segment of this process has it, and DuckDB's threads inherit it.
  [[nodiscard]] const std::string& thread_name() const { return thread_name_; }

  // The time that the threads have used since they started. The caller knows the clocks of all but `others` of them.
  // Those are searched for by name, which looks at every thread of the process.
  [[nodiscard]] double seconds(std::vector<clockid_t> known, std::size_t others);

 private:
  void find_threads();
  // Also forgets the threads that have ended.
  double total();

  bool whole_process_;
  std::string thread_name_;
  std::mutex mutex_;  // guards clocks_
  std::vector<clockid_t> clocks_;
};

}  // namespace merganser
