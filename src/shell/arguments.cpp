#include "shell/arguments.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "merganser/error.h"
#include "merganser/version.h"

namespace merganser::shell {
namespace {

constexpr const char* kFooter = R"(With neither -c nor -f, statements come from standard input.

Examples:
  merganser --adaptive --segments 4 --data tables -c 'SELECT count(*) FROM orders'
  mpiexec -n 4 merganser --adaptive --data tables -f report.sql
  merganser --adaptive --data tables --serve 5432)";

std::pair<std::string, std::string> name_and_value(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos || equals == 0) {
    throw UsageError("--set takes NAME=VALUE, not '" + assignment + "'");
  }
  return {assignment.substr(0, equals), assignment.substr(equals + 1)};
}

void declare_cluster_options(CLI::App& app, Options& options, std::vector<std::string>& assignments) {
  app.add_flag_callback(
      "--adaptive", [&options] { options.settings.emplace_back("adaptive_join", "on"); },
      "Let joins change their plan as they run");
  app.add_option("--segments", options.segments, "Run N segments in this process (default: 1)")
      ->option_text("N")
      ->check(CLI::Range(1, kMaxSegments));
  app.add_option("--threads", options.threads, "Threads for each segment (default: share the cores)")
      ->option_text("T")
      ->check(CLI::Range(1, kMaxThreads));
  app.add_option("--data", options.data, "Make tables of the files in DIR, and store new tables there")
      ->option_text("DIR");
  app.add_option("--set", assignments, "Change a setting; merganser_settings() lists them")
      ->option_text("NAME=VALUE")
      ->allow_extra_args(false);
}

void declare_input_and_output(CLI::App& app, Arguments& arguments) {
  auto* csv = app.add_flag_callback("--csv", [&] { arguments.format = Format::kCsv; }, "Print CSV with a header");
  auto* json = app.add_flag_callback("--json", [&] { arguments.format = Format::kJson; }, "Print a JSON object a row");
  auto* line = app.add_flag_callback("--line", [&] { arguments.format = Format::kLine; }, "Print a value to a line");
  json->option_text(" ")->excludes(csv->option_text(" "));
  line->option_text(" ")->excludes(csv, json);
  app.add_option("--profile", arguments.profile_file, "Write a JSON line a statement, or a page if FILE is *.html")
      ->option_text("FILE");
  // If -c were bound directly, an empty text would count as no -c at all, and standard input would be run.
  const auto set_sql = [&](const std::string& text) { arguments.sql = text; };
  auto* sql = app.add_option_function<std::string>("-c", set_sql, "Run these statements")->option_text("SQL");
  auto* file = app.add_option("-f", arguments.script_file, "Run the statements in FILE");
  file->option_text("FILE")->excludes(sql);
  app.add_flag("--calibrate", arguments.calibrate, "Measure the cost model's constants, and print them as settings")
      ->option_text(" ")
      ->excludes(sql, file);
}

void read_address(std::string_view address, ServerOptions& server) {
  const std::size_t colon = address.rfind(':');
  const std::string_view port = address.substr(colon + 1);
  const auto [end, error] = std::from_chars(port.begin(), port.end(), server.port);
  if (error != std::errc() || end != port.end() || colon == 0) {
    throw UsageError("--serve takes PORT or HOST:PORT, not '" + std::string(address) + "'");
  }
  if (colon != std::string_view::npos) {
    const bool is_in_brackets = address.starts_with('[') && address[colon - 1] == ']';
    server.host = is_in_brackets ? address.substr(1, colon - 2) : address.substr(0, colon);
  }
}

void declare_server_options(CLI::App& app, Arguments& arguments) {
  const auto serve_at = [&](const std::string& address) {
    arguments.serves = true;
    read_address(address, arguments.server);
  };
  auto* serve = app.add_option_function<std::string>("--serve", serve_at, "Serve clients of PostgreSQL's protocol");
  serve->option_text("[HOST:]PORT")->excludes("-c", "-f", "--calibrate", "--profile");
  const auto not_empty = [](const std::string& text) { return text.empty() ? "it is empty" : ""; };
  auto* users = app.add_option("--users", arguments.server.users_file, "Who may connect, and in which role");
  users->option_text("FILE")->check(not_empty);
  app.add_option("--tls-cert", arguments.server.tls_certificate_file, "The server's certificate")
      ->option_text("FILE")
      ->needs(serve);
  app.add_option("--tls-key", arguments.server.tls_key_file, "Its private key")->option_text("FILE")->needs(serve);
  app.add_flag("--insecure", arguments.server.insecure, "Serve beyond loopback without TLS")
      ->option_text(" ")
      ->needs(serve);
  auto* add =
      app.add_option("--add-user", arguments.user_to_add, "Add NAME to --users, with the password on standard input");
  add->option_text("NAME")->needs(users)->excludes(serve)->excludes("-c", "-f", "--calibrate");
  static const std::map<std::string, Role> kRoles{
      {"reader", Role::kReader}, {"writer", Role::kWriter}, {"admin", Role::kAdmin}};
  const auto set_role = [&](const std::string& name) { arguments.role = kRoles.at(name); };
  app.add_option_function<std::string>("--role", set_role, "That user's role: reader (the default), writer or admin")
      ->option_text("ROLE")
      ->check(CLI::IsMember({"reader", "writer", "admin"}))
      ->needs(add);
}

}  // namespace

Arguments parse_arguments(std::span<const char* const> words) {
  Arguments arguments;
  std::vector<std::string> assignments;
  CLI::App app("Merganser: distributed SQL whose joins count their rows before they move them.", "merganser");
  app.footer(kFooter);
  app.get_formatter()->enable_footer_formatting(false);
  declare_cluster_options(app, arguments.options, assignments);
  declare_input_and_output(app, arguments);
  declare_server_options(app, arguments);
  app.set_version_flag("--version",
                       "merganser " + std::string(version()) + " (DuckDB " + std::string(duckdb_version()) + ")");
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::CallForHelp&) {
    arguments.notice = app.help();
  } catch (const CLI::CallForVersion&) {
    arguments.notice = app.version() + '\n';
  } catch (const CLI::ParseError& error) {
    std::string message = error.what();
    if (const std::string name = app.get_name() + ": "; message.starts_with(name)) {
      message.erase(0, name.size());
    }
    throw UsageError(message + ". See merganser --help.");
  }
  if (!arguments.notice && !arguments.server.users_file.empty() && !arguments.serves && !arguments.user_to_add) {
    throw UsageError("--users needs --serve or --add-user");
  }
  for (const std::string& assignment : assignments) {
    arguments.options.settings.push_back(name_and_value(assignment));
  }
  return arguments;
}

}  // namespace merganser::shell
