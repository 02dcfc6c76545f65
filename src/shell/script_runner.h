// Runs statements, prints their results and records their profiles.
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

  void set_format(Format format) { format_ = format; }
  void set_timer(bool on) { timer_ = on; }

 private:
  void run_statement(const std::string& sql);

  Connection* connection_;
  Format format_;
  bool timer_ = false;
  Output out_;
  std::optional<ProfileFile> profile_file_;
};

}  // namespace merganser::shell
