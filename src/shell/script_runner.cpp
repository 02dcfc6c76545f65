#include "shell/script_runner.h"

#include <algorithm>
#include <format>
#include <memory>

#include "merganser/error.h"
#include "merganser/script.h"
#include "shell/commands.h"
#include "shell/interrupt.h"
#include "shell/statement_watcher.h"

namespace merganser::shell {

ScriptRunner::ScriptRunner(Connection& connection, Format format, const std::optional<std::string>& profile_file)
    : connection_(&connection), format_(format) {
  if (profile_file) {
    profile_file_.emplace(*profile_file);
  }
}

void ScriptRunner::run(std::string_view script) {
  try {
    run_lines(script);
  } catch (...) {
    if (profile_file_) {
      profile_file_->save();
    }
    throw;
  }
  if (profile_file_) {
    profile_file_->save();
  }
}

void ScriptRunner::run_file(const std::string& path) {
  constexpr int kDeepestFile = 25;
  if (files_open_ == kDeepestFile) {
    throw UsageError(std::format(".read is nested {} deep at {}. Does a file read itself?", kDeepestFile, path));
  }
  ++files_open_;
  try {
    run_lines(read_script(path));
  } catch (...) {
    --files_open_;
    throw;
  }
  --files_open_;
}

void ScriptRunner::print(std::string_view text) {
  out_.put(text);
  out_.flush();
}

// A dot begins a command only between statements. Inside a statement, a dot may call a function or be part of a string.
void ScriptRunner::run_lines(std::string_view script) {
  std::size_t sql_start = 0;
  for (std::size_t start = 0, end = 0; start < script.size() && !has_quit_; start = end) {
    end = std::min(script.find('\n', start), script.size() - 1) + 1;
    const std::string_view line = script.substr(start, end - start);
    const std::string_view sql = script.substr(sql_start, start - sql_start);
    if (looks_like_command(line) && (ends_in_complete_statement(sql) || split_statements(sql).empty())) {
      run_statements(sql);
      throw_if_interrupted();
      run_command(line, *connection_, *this);
      sql_start = end;
    }
  }
  if (!has_quit_) {
    run_statements(script.substr(sql_start));
  }
}

void ScriptRunner::run_statements(std::string_view sql) {
  for (const std::string& statement : split_statements(sql)) {
    throw_if_interrupted();
    run_statement(statement);
    const auto profile = connection_->last_profile();
    if (profile && profile_file_) {
      profile_file_->add(*profile);
    }
    if (profile && timer_) {
      tell(std::format("Time: {:.3f} s\n", profile->seconds()));
    }
  }
}

void ScriptRunner::run_statement(const std::string& sql) {
  StatementWatcher watcher(*connection_);
  Result result = connection_->query(sql);
  if (!result.returns_rows()) {
    return;
  }
  const std::unique_ptr<Printer> printer = make_printer(format_, result);
  while (const std::optional<Batch> batch = result.next()) {
    throw_if_interrupted();
    if (printer->streams()) {
      watcher.hide_progress();
    }
    printer->add(*batch, out_);
    out_.flush();
  }
  watcher.hide_progress();
  printer->finish(out_);
  out_.flush();
}

}  // namespace merganser::shell
