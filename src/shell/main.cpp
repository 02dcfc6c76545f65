// The merganser program.
#include <unistd.h>

#include <csignal>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <system_error>

#include "merganser/cluster.h"
#include "merganser/error.h"
#include "merganser/launcher.h"
#include "shell/arguments.h"
#include "shell/calibration.h"
#include "shell/files.h"
#include "shell/interactive.h"
#include "shell/interrupt.h"
#include "shell/script_runner.h"
#include "shell/serving.h"
#include "shell/terminal.h"

namespace merganser::shell {
namespace {

constexpr int kSuccess = 0;
constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;
constexpr int kInterrupted = 128 + SIGINT;
constexpr int kOutputClosed = 128 + SIGPIPE;

bool is_worker() { return launcher_rank().value_or(0) != 0; }

int report(const std::string& message, int exit_code) {
  tell("merganser: " + message + '\n');
  return exit_code;
}

// Reports the exception being handled, and returns the exit code. Call this function only in a catch block.
int report_current_error() {
  try {
    throw;
  } catch (const OutputClosed&) {
    return kOutputClosed;
  } catch (const InterruptedError&) {
    return report("Interrupted", kInterrupted);
  } catch (const UsageError& error) {
    // Every rank has the same arguments, and a launcher mixes the ranks' exit codes. So only rank 0 reports and fails.
    return is_worker() ? kSuccess : report(error.what(), kWrongUsage);
  } catch (const ClusterError& error) {
    abort_job(report(error.what(), kFailed));
  } catch (const std::exception& error) {
    return report(error.what(), kFailed);
  }
}

void refuse_to_overwrite_script(const Arguments& arguments) {
  std::error_code missing;
  if (arguments.script_file && arguments.profile_file &&
      std::filesystem::equivalent(*arguments.script_file, *arguments.profile_file, missing)) {
    throw UsageError("--profile would overwrite the script " + *arguments.script_file);
  }
}

void print(const std::string& text) {
  Output out;
  out.put(text);
  out.flush();
}

void coordinate(Connection& connection, const Arguments& arguments) {
  if (arguments.calibrate) {
    return print(calibrate(connection));
  }
  if (arguments.serves) {
    return serve_until_stopped(connection, arguments.server);
  }
  refuse_to_overwrite_script(arguments);
  std::optional<std::string> script = arguments.sql;
  if (arguments.script_file) {
    script = read_script(*arguments.script_file);
  }
  if (!script && isatty(STDIN_FILENO) == 0) {
    script = read_standard_input();
  }

  ScriptRunner runner(connection, arguments.format, arguments.profile_file);
  if (!script) {
    run_interactively(connection, runner);
    return;
  }
  try {
    runner.run(*script);
  } catch (const UsageError& error) {
    throw SqlError(error.what());  // whatever its cause, a statement has failed
  }
}

int run(std::span<const char* const> words) {
  // The connection must outlive the error report, because closing a broken cluster ends the process.
  std::optional<Connection> connection;
  try {
    const Arguments arguments = parse_arguments(words);
    if (arguments.serves) {
      catch_termination();
    }
    if (!arguments.notice && arguments.user_to_add) {
      add_user(arguments.server.users_file, *arguments.user_to_add, arguments.role, read_password());
    } else if (!arguments.notice) {
      connection = join_cluster(arguments.options);
      if (connection) {
        coordinate(*connection, arguments);
      }
    } else if (!is_worker()) {
      print(*arguments.notice);
    }
    return kSuccess;
  } catch (...) {
    return report_current_error();
  }
}

}  // namespace
}  // namespace merganser::shell

int main(int argc, char** argv) {
  merganser::shell::use_utf8();
  merganser::shell::catch_interrupts();
  // A closed pipe or a file size limit then shows as a failed write, so spill files are still removed.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  return merganser::shell::run({argv, static_cast<std::size_t>(argc)});
}
