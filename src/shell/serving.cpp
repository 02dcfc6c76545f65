#include "shell/serving.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "shell/files.h"
#include "shell/interrupt.h"

namespace merganser::shell {
namespace {

std::atomic<bool> is_terminated = false;

}  // namespace

void catch_termination() {
  static_cast<void>(std::signal(SIGTERM, [](int) { is_terminated = true; }));
}

void serve_until_stopped(const Connection& connection, ServerOptions options) {
  if (const char* password = std::getenv("MERGANSER_PASSWORD")) {  // NOLINT(concurrency-mt-unsafe): nothing sets any.
    options.password = password;
  }
  Server server(connection, options);
  tell(server.greeting());
  while (!is_terminated && !interrupted()) {
    server.check_cluster();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  server.stop();
}

std::string read_password() {
  if (isatty(STDIN_FILENO) != 0) {
    const char* typed = getpass("Password: ");  // NOLINT(concurrency-mt-unsafe): there is one thread.
    return typed == nullptr ? "" : typed;
  }
  const std::string input = read_standard_input();
  return input.substr(0, input.find_first_of("\r\n"));
}

}  // namespace merganser::shell
