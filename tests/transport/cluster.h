// Runs a test's body on every segment of a cluster.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "transport/transport.h"

namespace merganser::testing {

struct JobOutcome {
  int exit_code = 0;
  std::string output;  // of every rank, both streams
};

inline constexpr int kHungExitCode = 124;

// MPI starts once in a process, so a test of it runs again, alone, in each rank of a new job.
[[nodiscard]] bool is_rank();
// The command that runs only the current test.
[[nodiscard]] std::vector<std::string> this_test();
// Runs the words of `parts`, joined, with MPI kept to this machine.
[[nodiscard]] JobOutcome run_job(const std::vector<std::vector<std::string>>& parts);
[[nodiscard]] JobOutcome rerun_as_ranks(int rank_count, const std::vector<std::string>& environment = {});

// What has reached one segment. It must outlive the transport's stop().
class Inbox {
 public:
  struct Message {
    int from;
    Lane lane;
    Bytes bytes;
  };
  struct Failure {
    int peer;
    std::string cause;
  };

  [[nodiscard]] TransportHandlers handlers();
  // These wait, and throw if nothing comes.
  Message next();
  Failure next_failure();
  [[nodiscard]] std::size_t message_count();
  [[nodiscard]] std::size_t failure_count();

 private:
  template <class T>
  T take(std::deque<T>& queue);

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Message> messages_;
  std::deque<Failure> failures_;
};

}  // namespace merganser::testing
