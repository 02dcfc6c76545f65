#include "shell/statement_watcher.h"

#include <unistd.h>

#include <csignal>
#include <format>
#include <string>
#include <utility>

#include "shell/files.h"
#include "shell/interrupt.h"
#include "shell/terminal.h"

namespace merganser::shell {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 100ms;
constexpr auto kProgressDelay = 500ms;
constexpr const char* kClearLine = "\r\x1B[K";

std::string bar(double done) {
  constexpr int kWidth = 20;
  return std::format("[{:<{}}]", std::string(static_cast<std::size_t>(done * kWidth), '#'), kWidth);
}

}  // namespace

StatementWatcher::StatementWatcher(Connection& connection)
    : connection_(&connection), thread_([this](const std::stop_token& stop) { watch(stop); }) {}

StatementWatcher::~StatementWatcher() { hide_progress(); }

void StatementWatcher::hide_progress() {
  const std::scoped_lock lock(mutex_);
  hidden_ = true;
  if (std::exchange(drawn_, false)) {
    tell(kClearLine);
  }
}

void StatementWatcher::watch(const std::stop_token& stop) {
  const auto began = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  while (!stopped_.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) {
    // The interrupt is repeated on every tick, because it is lost if it comes just before the statement starts or just
    // before a write blocks.
    if (interrupted()) {
      connection_->interrupt();
      pthread_kill(statement_thread_, SIGINT);
    }
    const auto elapsed = std::chrono::steady_clock::now() - began;
    if (!hidden_ && elapsed >= kProgressDelay) {
      draw_progress(elapsed);
    }
  }
}

void StatementWatcher::draw_progress(std::chrono::duration<double> elapsed) {
  const auto columns = terminal_columns(STDERR_FILENO);
  if (!columns || tcgetpgrp(STDERR_FILENO) != getpgrp()) {
    return;  // a job in the background keeps quiet
  }
  const Progress progress = connection_->progress();
  const std::string doing =
      progress.stage == 0 ? "running"
                          : std::format("{}  stage {}: {}", bar(progress.done), progress.stage, progress.description);
  tell(kClearLine + displayed(std::format("{:.1f} s  {}", elapsed.count(), doing), *columns - 1).text);
  drawn_ = true;
}

}  // namespace merganser::shell
