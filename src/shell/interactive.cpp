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
#include "shell/interrupt.h"
#include "shell/line_editor.h"
#include "shell/terminal.h"

namespace merganser::shell {
namespace {

constexpr std::string_view kHelp = R"(End a statement with a semicolon. Tab completes, Ctrl-R searches, Ctrl-C cancels.
.tables                 List the tables
.settings               List Merganser's settings
.profile                Show what the last statement did
.mode table|csv|json    Choose how results are printed
.timer on|off           Choose whether statements are timed
.quit                   Leave; so does Ctrl-D
)";

std::string history_file() {
  if (const char* chosen = std::getenv("MERGANSER_HISTORY")) return chosen;
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::string(home) + "/.merganser_history";
}

bool may_hold_a_secret(std::string text) {
  std::ranges::transform(text, text.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c; });
  const auto words = {"secret", "password", "token", "access_key", "encryption_key"};
  return std::ranges::any_of(words, [&](const char* word) { return text.find(word) != std::string::npos; });
}

std::string trimmed(const std::string& text) {
  constexpr const char* kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

class Shell {
 public:
  Shell(Connection& connection, ScriptRunner& runner)
      : connection_(&connection), runner_(&runner), editor_(history_file(), [this](std::string_view line) {
          return complete(typed_ + std::string(line), *connection_);
        }) {}

  void run() {
    while (const std::optional<std::string> entry = read_entry()) {
      if (*entry == ".quit" || *entry == ".exit") return;
      editor_.remember(*entry, !may_hold_a_secret(*entry));
      try {
        obey(*entry);
      } catch (const ClusterError&) {
        throw;
      } catch (const InterruptedError&) {
        tell("Interrupted\n");
      } catch (const Error& error) {
        tell(std::string(error.what()) + '\n');
      }
    }
  }

 private:
  // A command, or lines up to a closing semicolon. Nothing at the end of input.
  std::optional<std::string> read_entry() {
    typed_.clear();
    while (true) {
      forget_interrupt();
      const auto line = editor_.read_line(typed_.empty() ? "merganser> " : "       ... ");
      if (!line) {
        tell("\n");
        if (!interrupted()) return std::nullopt;
        typed_.clear();
        continue;
      }
      typed_ += *line;
      std::string entry = trimmed(typed_);
      if (entry.empty()) typed_.clear();
      if (entry.starts_with('.') || ends_in_complete_statement(entry)) return entry;
    }
  }

  void obey(const std::string& entry) {
    if (!entry.starts_with('.')) {
      runner_->run(entry);
    } else if (entry == ".help") {
      tell(kHelp);
    } else if (entry == ".tables") {
      for (const std::string& name : connection_->table_names()) tell(displayed(name).text + '\n');
    } else if (entry == ".settings") {
      runner_->run("FROM merganser_settings()");
    } else if (entry == ".profile") {
      const auto profile = connection_->last_profile();
      tell(profile ? profile->text() : "No statement has run yet.\n");
    } else if (entry == ".timer on" || entry == ".timer off") {
      runner_->set_timer(entry == ".timer on");
    } else {
      runner_->set_format(format_chosen_by(entry));
    }
  }

  static Format format_chosen_by(const std::string& command) {
    if (command == ".mode table") return Format::kTable;
    if (command == ".mode csv") return Format::kCsv;
    if (command == ".mode json") return Format::kJson;
    throw UsageError("There is no command '" + command + "'. Type .help for a list.");
  }

  Connection* connection_;
  ScriptRunner* runner_;
  std::string typed_;  // the statement's earlier lines
  LineEditor editor_;
};

}  // namespace

void run_interactively(Connection& connection, ScriptRunner& runner) {
  const int segments = connection.segment_count();
  tell(std::format("Merganser {} on {} segment{}. Type .help for help.\n", version(), segments,
                   segments == 1 ? "" : "s"));
  runner.set_timer(true);
  Shell(connection, runner).run();
}

}  // namespace merganser::shell
