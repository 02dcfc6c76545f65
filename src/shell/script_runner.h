// Runs statements and commands, prints their results and records their profiles.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "merganser/connection.h"
#include "shell/files.h"
#include "shell/printer.h"
#include "shell/profile_file.h"

namespace merganser::shell {

class ScriptRunner {
 public:
  ScriptRunner(Connection& connection, Format format, const std::optional<std::string>& profile_file);

  // Throws the first failure, and runs nothing after it.
  void run(std::string_view script);
  void run_file(const std::string& path);
  void print(std::string_view text);

  // After this call, no further statement or command is run.
  void quit() { has_quit_ = true; }
  [[nodiscard]] bool has_quit() const { return has_quit_; }
  void set_format(Format format) { format_ = format; }
  void set_timer(bool on) { timer_ = on; }

 private:
  void run_lines(std::string_view script);
  void run_statements(std::string_view sql);
  void run_statement(const std::string& sql);

  Connection* connection_;
  Format format_;
  bool timer_ = false;
  bool has_quit_ = false;
  int files_open_ = 0;
  Output out_;
  std::optional<ProfileFile> profile_file_;
};

}  // namespace merganser::shell
