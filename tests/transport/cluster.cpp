#include "transport/cluster.h"

#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <utility>

namespace merganser::testing {

bool is_rank() { return std::getenv("MERGANSER_TEST_RANK") != nullptr; }

std::vector<std::string> this_test() {
  const auto* test = ::testing::UnitTest::GetInstance()->current_test_info();
  return {std::filesystem::canonical("/proc/self/exe"), "--gtest_brief=1",
          std::string("--gtest_filter=") + test->test_suite_name() + "." + test->name()};
}

JobOutcome run_job(const std::vector<std::vector<std::string>>& parts) {
  std::vector<std::string> words{
      "timeout",         "--kill-after=5", "60", "env", "MERGANSER_TEST_RANK=1", "FI_PROVIDER=tcp",
      "FI_TCP_IFACE=lo", "UCX_TLS=self,sm"};
  for (const auto& part : parts) {
    words.insert(words.end(), part.begin(), part.end());
  }
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);

  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output(std::tmpfile(), std::fclose);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", 0, 0);
  posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error != 0 || waitpid(child, &status, 0) != child) {
    throw std::runtime_error("Cannot run the job");
  }

  JobOutcome outcome{.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : kHungExitCode, .output = {}};
  static_cast<void>(std::fseek(output.get(), 0, SEEK_SET));
  for (int c = 0; (c = std::fgetc(output.get())) != EOF;) {
    outcome.output += static_cast<char>(c);
  }
  return outcome;
}

JobOutcome rerun_as_ranks(int rank_count, const std::vector<std::string>& environment) {
  return run_job({environment, {MERGANSER_MPIEXEC, "-n", std::to_string(rank_count)}, this_test()});
}

TransportHandlers Inbox::handlers() {
  return {.on_message =
              [this](int from, Lane lane, Bytes bytes) {
                const std::scoped_lock lock(mutex_);
                messages_.push_back({.from = from, .lane = lane, .bytes = std::move(bytes)});
                arrived_.notify_all();
              },
          .on_failure =
              [this](int peer, const std::string& cause) {
                const std::scoped_lock lock(mutex_);
                failures_.push_back({.peer = peer, .cause = cause});
                arrived_.notify_all();
              }};
}

template <class T>
T Inbox::take(std::deque<T>& queue) {
  std::unique_lock lock(mutex_);
  if (!arrived_.wait_for(lock, std::chrono::seconds(45), [&] { return !queue.empty(); })) {
    throw std::runtime_error("Nothing arrived");
  }
  T first = std::move(queue.front());
  queue.pop_front();
  return first;
}

Inbox::Message Inbox::next() { return take(messages_); }

Inbox::Failure Inbox::next_failure() { return take(failures_); }

std::size_t Inbox::message_count() {
  const std::scoped_lock lock(mutex_);
  return messages_.size();
}

std::size_t Inbox::failure_count() {
  const std::scoped_lock lock(mutex_);
  return failures_.size();
}

}  // namespace merganser::testing
