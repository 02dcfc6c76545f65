#include "shell/interrupt.h"

#include <atomic>
#include <csignal>

#include "merganser/error.h"

namespace merganser::shell {
namespace {

std::atomic<bool> pending = false;

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { pending = true; };
  sigaction(SIGINT, &action, nullptr);
}

bool interrupted() { return pending; }

void forget_interrupt() { pending = false; }

void throw_if_interrupted() {
  if (pending) throw InterruptedError("Interrupted");
}

}  // namespace merganser::shell
