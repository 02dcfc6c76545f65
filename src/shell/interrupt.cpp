#include "shell/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

#include "merganser/error.h"

namespace merganser::shell {
namespace {

// The program waits this long after a second Ctrl-C, so that a double tap does not end a shell whose statement is
// already stopping.
constexpr unsigned kGraceSeconds = 1;

std::atomic<bool> pending = false;
std::atomic<int> presses = 0;

void end_program(int /*signal*/) {
  constexpr std::string_view kMessage = "\nmerganser: Interrupted twice. Leaving without waiting for the statement.\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(128 + SIGINT);
}

void on_interrupt(int /*signal*/, siginfo_t* origin, void* /*context*/) {
  pending = true;
  // This process repeats the signal to itself to wake a blocked thread. Those repeats do not count as key presses.
  if (origin->si_code != SI_TKILL && ++presses == 2) {
    alarm(kGraceSeconds);
  }
}

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_sigaction = on_interrupt;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGINT, &action, nullptr);
  static_cast<void>(std::signal(SIGALRM, end_program));
}

bool interrupted() { return pending; }

void forget_interrupt() {
  alarm(0);
  presses = 0;
  pending = false;
}

void throw_if_interrupted() {
  if (pending) {
    throw InterruptedError("Interrupted");
  }
}

}  // namespace merganser::shell
