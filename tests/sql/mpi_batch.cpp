#include "sql/mpi_batch.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <stdexcept>
#include <string_view>

#include "support/files.h"
#include "support/profile_reader.h"

namespace merganser::testing {
namespace {

namespace fs = std::filesystem;

// After each query comes a result with this header and no rows.
constexpr std::string_view kEndMark = "end_of_answer";

int run_to_files(std::vector<std::string> words, const fs::path& out, const fs::path& errors) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error != 0 || waitpid(child, &status, 0) != child) {
    throw std::runtime_error("Cannot run " + words.front());
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// An empty field is NULL unless it is quoted.
std::vector<Row> read_csv(std::string_view text) {
  std::vector<Row> rows;
  Row row(1);
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (!quoted && c == ',') {
      row.emplace_back();
    } else if (!quoted && c == '\n') {
      rows.push_back(std::exchange(row, Row(1)));
    } else {
      std::string& field = row.back() ? *row.back() : row.back().emplace();
      const bool doubled = quoted && text.substr(at, 2) == "\"\"";
      if (c != '"' || doubled) {
        field += c;
      }
      if (doubled) {
        ++at;
      }
      if (c == '"' && !doubled) {
        quoted = !quoted;
      }
    }
  }
  return rows;
}

std::vector<Answer> finished_answers(std::string_view csv) {
  std::vector<Answer> answers;
  Answer answer;
  bool at_header = true;
  for (Row& row : read_csv(csv)) {
    const bool ends = row.front() == kEndMark;
    if (ends) {
      answers.push_back(std::exchange(answer, {}));
    }
    if (!ends && !at_header) {
      answer.rows.push_back(std::move(row));
    }
    at_header = ends;
  }
  return answers;
}

std::vector<std::string> lines_in_file(const fs::path& file) {
  std::vector<std::string> lines;
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    lines.push_back(line);
  }
  return lines;
}

}  // namespace

void MpiBatch::add_statement(const std::string& sql) { statements_.push_back(sql); }

void MpiBatch::add_query(const std::string& sql, const SettingValues& settings) {
  const SettingValues wanted = steady() | settings;
  for (const std::string& statement : statements_between(current_, wanted)) {
    add_statement(statement);
  }
  current_ = wanted;
  queries_.push_back(statements_.size());
  add_statement(sql);
  add_statement("SELECT 0 AS " + std::string(kEndMark) + " WHERE false");
}

std::vector<MpiBatch::Outcome> MpiBatch::run(int ranks) const {
  const TempFolder folder;
  const auto file = [&](const char* name) { return folder.path() / name; };
  std::string script;
  for (const std::string& sql : statements_) {
    script += sql + "\n;\n";
  }
  std::ofstream(file("script.sql")) << script;
  // These keep the ranks on shared memory, with no port open.
  const int status = run_to_files(
      {"timeout", "--kill-after=5", "600", "env", "UCX_TLS=self,sm", MERGANSER_MPIEXEC, "-n", std::to_string(ranks),
       MERGANSER_PROGRAM, "--threads", "1", "--csv", "--profile", file("profile"), "-f", file("script.sql")},
      file("out"), file("errors"));

  std::vector<Outcome> outcomes;
  const std::vector<std::string> profiles = lines_in_file(file("profile"));
  for (Answer& answer : finished_answers(read_file(file("out")))) {
    const std::size_t place = queries_.at(outcomes.size());
    // A crash loses the profiles, and is reported below.
    const bool lost = status != 0 && place >= profiles.size();
    outcomes.push_back({.answer = std::move(answer), .profile = lost ? Profile{} : read_profile(profiles.at(place))});
  }
  if (status == 0 && outcomes.size() == queries_.size()) {
    return outcomes;
  }
  const std::string error = "exit status " + std::to_string(status) + ": " + read_file(file("errors"));
  if (outcomes.size() == queries_.size()) {
    throw std::runtime_error("After the last query, " + error);
  }
  outcomes.push_back({.answer = {.error = error}, .profile = {}});
  return outcomes;
}

}  // namespace merganser::testing
