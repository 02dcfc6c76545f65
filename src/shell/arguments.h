// The command line.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "merganser/connection.h"
#include "merganser/server.h"
#include "shell/printer.h"

namespace merganser::shell {

struct Arguments {
  Options options;
  Format format = Format::kTable;
  bool calibrate = false;
  std::optional<std::string> sql;
  std::optional<std::string> script_file;
  std::optional<std::string> profile_file;
  bool serves = false;
  ServerOptions server;
  std::optional<std::string> user_to_add;
  Role role = Role::kReader;
  std::optional<std::string> notice;  // the help or the version, to be printed in place of running anything
};

// Throws UsageError for bad arguments. Parsing looks at no file, so every rank of a job comes to the same result.
[[nodiscard]] Arguments parse_arguments(std::span<const char* const> words);

}  // namespace merganser::shell
