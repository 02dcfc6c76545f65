#include "shell/interactive.h"

#include <algorithm>
#include <cstdlib>
#include <format>
#include <optional>
#include <string>
#include <string_view>

#include "merganser/error.h"
#include "merganser/script.h"
#include "merganser/version.h"
#include "shell/commands.h"
#include "shell/interrupt.h"
#include "shell/line_editor.h"

namespace merganser::shell {
namespace {

std::string history_file() {
  if (const char* chosen = std::getenv("MERGANSER_HISTORY")) {
    return chosen;
  }
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::string(home) + "/.merganser_history";
}

bool may_hold_a_secret(std::string text) {
  std::ranges::transform(text, text.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c; });
  const auto words = {"secret", "password", "token", "access_key", "encryption_key"};
  return std::ranges::any_of(words, [&](const char* word) { return text.find(word) != std::string::npos; });
}

class Shell {
 public:
  Shell(Connection& connection, ScriptRunner& runner)
      : connection_(&connection),
        runner_(&runner),
        editor_(history_file(), [this](std::string_view before, std::string_view after) {
          return complete(typed_ + std::string(before), after, *connection_);
        }) {}

  void run() {
    while (const std::optional<std::string> entry = read_entry()) {
      if (*entry == ".quit" || *entry == ".exit") {
        return;
      }
      editor_.remember(*entry, !may_hold_a_secret(*entry));
      try {
        runner_->run(*entry);
      } catch (const ClusterError&) {
        throw;
      } catch (const InterruptedError&) {
        tell("Interrupted\n");
      } catch (const Error& error) {
        tell(std::string(error.what()) + '\n');
      }
      if (runner_->has_quit()) {
        return;
      }
    }
  }

 private:
  // Returns a command, or the lines up to a closing semicolon. Returns nothing at the end of input.
  std::optional<std::string> read_entry() {
    typed_.clear();
    while (true) {
      forget_interrupt();
      const auto line = editor_.read_line(typed_.empty() ? "merganser> " : "       ... ");
      if (!line) {
        tell("\n");
        if (!interrupted()) {
          return std::nullopt;
        }
        typed_.clear();
        continue;
      }
      typed_ += *line;
      std::string entry(trimmed(typed_));
      if (entry.empty()) {
        typed_.clear();
      }
      if (entry.starts_with('.') || ends_in_complete_statement(entry)) {
        return entry;
      }
    }
  }

  Connection* connection_;
  ScriptRunner* runner_;
  std::string typed_;  // the statement's earlier lines
  LineEditor editor_;
};

}  // namespace

void run_interactively(Connection& connection, ScriptRunner& runner) {
  const PasteMarks paste_marks;
  const int segments = connection.segment_count();
  tell(std::format("Merganser {} on {} segment{}. Type .help for help.\n", version(), segments,
                   segments == 1 ? "" : "s"));
  runner.set_timer(true);
  Shell(connection, runner).run();
}

}  // namespace merganser::shell
