// The shell on a terminal.
#pragma once

#include "merganser/connection.h"
#include "shell/script_runner.h"

namespace merganser::shell {

// Returns at Ctrl-D or .quit. A failed or cancelled statement is reported, and the shell carries on.
void run_interactively(Connection& connection, ScriptRunner& runner);

}  // namespace merganser::shell
