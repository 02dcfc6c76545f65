// Runs a thread for as long as one statement runs. The thread passes Ctrl-C on to the statement, and keeps a progress
// line on the terminal.
#pragma once

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>

#include "merganser/connection.h"

namespace merganser::shell {

class StatementWatcher {
 public:
  explicit StatementWatcher(Connection& connection);
  StatementWatcher(const StatementWatcher&) = delete;
  StatementWatcher& operator=(const StatementWatcher&) = delete;
  StatementWatcher(StatementWatcher&&) = delete;
  StatementWatcher& operator=(StatementWatcher&&) = delete;
  ~StatementWatcher();

  // Removes the progress line for good. Call this before printing rows.
  void hide_progress();

 private:
  void watch(const std::stop_token& stop);
  void draw_progress(std::chrono::duration<double> elapsed);

  Connection* connection_;
  pthread_t statement_thread_ = pthread_self();
  std::mutex mutex_;  // guards `hidden_`, `drawn_` and the progress line
  bool hidden_ = false;
  bool drawn_ = false;
  std::condition_variable_any stopped_;
  std::jthread thread_;
};

}  // namespace merganser::shell
