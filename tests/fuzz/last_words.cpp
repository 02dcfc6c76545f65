#include "fuzz/last_words.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <string_view>

namespace merganser::fuzz {
namespace {

constexpr unsigned kPatienceSeconds = 60;

// Never reallocated, as a signal may come on any thread at any time.
std::array<char, std::size_t{1} << 16> words;
std::atomic<std::size_t> length;

void say(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

void die(int signal) {
  say(signal == SIGALRM ? "\nThe query hung.\n" : "\nThe query crashed.\n");
  say({words.data(), length});
  static_cast<void>(std::signal(SIGABRT, SIG_DFL));
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal == SIGALRM ? SIGABRT : signal));
}

}  // namespace

void set_last_words(const std::string& text) {
  length = text.copy(words.data(), words.size());
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM}) {
    static_cast<void>(std::signal(signal, die));
  }
  alarm(kPatienceSeconds);
}

}  // namespace merganser::fuzz
