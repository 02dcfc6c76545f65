#include "shell/script_runner.h"

#include <format>
#include <memory>

#include "merganser/script.h"
#include "shell/interrupt.h"
#include "shell/statement_watcher.h"

namespace merganser::shell {

ScriptRunner::ScriptRunner(Connection& connection, Format format, const std::optional<std::string>& profile_file)
    : connection_(&connection), format_(format) {
  if (profile_file) profile_file_.emplace(*profile_file);
}

void ScriptRunner::run(std::string_view script) {
  try {
    for (const std::string& sql : split_statements(script)) {
      throw_if_interrupted();
      run_statement(sql);
      const auto profile = connection_->last_profile();
      if (profile && profile_file_) profile_file_->add(*profile);
      if (profile && timer_) tell(std::format("Time: {:.3f} s\n", profile->seconds()));
    }
  } catch (...) {
    if (profile_file_) profile_file_->save();
    throw;
  }
  if (profile_file_) profile_file_->save();
}

void ScriptRunner::run_statement(const std::string& sql) {
  StatementWatcher watcher(*connection_);
  Result result = connection_->query(sql);
  if (!result.returns_rows()) return;
  const std::unique_ptr<Printer> printer = make_printer(format_, result);
  while (const std::optional<Batch> batch = result.next()) {
    throw_if_interrupted();
    if (printer->streams()) watcher.hide_progress();
    printer->add(*batch, out_);
    out_.flush();
  }
  watcher.hide_progress();
  printer->finish(out_);
  out_.flush();
}

}  // namespace merganser::shell
