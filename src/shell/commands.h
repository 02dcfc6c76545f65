// The shell's commands, which are the lines that begin with a dot.
#pragma once

#include <string_view>

#include "merganser/connection.h"

namespace merganser::shell {

class ScriptRunner;

// Whether `line` would be a command if it stood where a statement could begin. A number such as .5 is not a command.
[[nodiscard]] bool looks_like_command(std::string_view line);

// Throws UsageError if there is no such command.
void run_command(std::string_view line, Connection& connection, ScriptRunner& runner);

[[nodiscard]] std::string_view trimmed(std::string_view text);

}  // namespace merganser::shell
