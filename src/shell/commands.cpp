#include "shell/commands.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <format>
#include <ranges>
#include <string>
#include <utility>

#include "merganser/error.h"
#include "shell/script_runner.h"
#include "shell/terminal.h"

namespace merganser::shell {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

constexpr std::string_view kHelp = R"(End a statement with a semicolon. Tab completes, Ctrl-R searches, Ctrl-C cancels.
.tables                      List the tables
.schema [TABLE]              Show the columns and the key of a table, or of all
.settings                    List Merganser's settings
.profile                     Show what the last statement did
.read FILE                   Run the statements and commands in FILE
.mode table|line|csv|json    Choose how results are printed
.timer on|off                Choose whether statements are timed
.quit                        Leave; so does Ctrl-D
)";

constexpr auto kModes = std::to_array<std::pair<std::string_view, Format>>(
    {{"table", Format::kTable}, {"line", Format::kLine}, {"csv", Format::kCsv}, {"json", Format::kJson}});

std::string without_quotes(std::string_view argument) {
  const char mark = argument.empty() ? ' ' : argument.front();
  if (argument.size() < 2 || (mark != '"' && mark != '\'') || argument.back() != mark) {
    return std::string(argument);
  }
  std::string bare;
  for (std::size_t i = 1; i + 1 < argument.size(); i += argument[i] == mark ? 2 : 1) {
    bare += argument[i];
  }
  return bare;
}

void show_schema(const std::string& table, Connection& connection, ScriptRunner& runner) {
  const std::vector<std::string> definitions = connection.table_definitions(table);
  if (definitions.empty() && !table.empty()) {
    throw UsageError("There is no table named '" + table + "'. Type .tables for a list.");
  }
  for (const std::string& definition : definitions) {
    for (const auto line : std::views::split(definition, '\n')) {
      runner.print(displayed(std::string_view(line.begin(), line.end())).text + '\n');
    }
  }
}

Format mode_named(const std::string& name) {
  const auto* mode = std::ranges::find(kModes, name, &std::pair<std::string_view, Format>::first);
  if (mode == kModes.end()) {
    throw UsageError(".mode takes table, line, csv or json");
  }
  return mode->second;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

bool looks_like_command(std::string_view line) {
  line = trimmed(line);
  return line.size() >= 2 && line[0] == '.' && std::isalpha(static_cast<unsigned char>(line[1])) != 0;
}

void run_command(std::string_view line, Connection& connection, ScriptRunner& runner) {
  line = trimmed(line);
  if (line.ends_with(';')) {
    line.remove_suffix(1);
  }
  const std::string_view name = line.substr(0, line.find_first_of(kSpace));
  const std::string argument = without_quotes(trimmed(line.substr(name.size())));
  if (line == ".help") {
    runner.print(kHelp);
  } else if (line == ".quit" || line == ".exit") {
    runner.quit();
  } else if (line == ".tables") {
    for (const std::string& table : connection.table_names()) {
      runner.print(displayed(table).text + '\n');
    }
  } else if (name == ".schema") {
    show_schema(argument, connection, runner);
  } else if (line == ".settings") {
    runner.run("FROM merganser_settings()");
  } else if (line == ".profile") {
    const auto profile = connection.last_profile();
    runner.print(profile ? profile->text() : "No statement has run yet.\n");
  } else if (name == ".read") {
    if (argument.empty()) {
      throw UsageError(".read takes the name of a file");
    }
    runner.run_file(argument);
  } else if (name == ".timer") {
    if (argument != "on" && argument != "off") {
      throw UsageError(".timer takes on or off");
    }
    runner.set_timer(argument == "on");
  } else if (name == ".mode") {
    runner.set_format(mode_named(argument));
  } else {
    throw UsageError(std::format("There is no command '{}'. Type .help for a list.", line));
  }
}

}  // namespace merganser::shell
