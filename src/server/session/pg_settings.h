// A session's own settings, among them those that only PostgreSQL's clients know of.
#pragma once

#include <map>
#include <mutex>

#include "server/session/backend.h"

namespace merganser::server {

class PgSettings {
 public:
  // Applies the login's settings.
  explicit PgSettings(Backend& backend);

  // Whether the setting is the session's alone. DuckDB sees to the others.
  [[nodiscard]] static bool covers(const std::string& name);

  // With no value, it goes back to the one that the session started with. Names are in lower case.
  void set(const std::string& name, const std::optional<std::string>& value);
  // The change lasts until end_transaction().
  void set_local(const std::string& name, const std::optional<std::string>& value);
  void end_transaction();
  void reset_all();

  // set_config() calls this within a statement, from any thread. The change is made after the statement.
  void request(std::string name, std::string value, bool is_local);
  void apply_requests();

  // Tells the client of the settings that it keeps track of, where they differ from `reported`.
  void report(std::map<std::string, std::string>& reported, Channel& channel) const;

 private:
  void assign(const std::string& name, const std::string& value);
  void assign_search_path(const std::string& path);

  Backend& backend_;
  std::map<std::string, std::string> at_start_;  // of those that have changed
  std::map<std::string, std::string> before_transaction_;
  std::mutex mutex_;
  std::vector<std::tuple<std::string, std::string, bool>> requests_;
};

inline constexpr const char* kPostgresVersion = "14.0";

}  // namespace merganser::server
