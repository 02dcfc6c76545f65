#include "server/session/pg_settings.h"

#include <format>

#include "client/settings/setting_table.h"
#include "duck/sql_text.h"
#include "server/catalog/value_function.h"

namespace merganser::server {
namespace {

struct PgSetting {
  std::string_view name;
  std::string_view initial;
  // Words, in lower case, one of which a new value must start with. "*" takes any value.
  std::string_view accepts;
  bool is_reported = false;
};

constexpr std::string_view kTruthWords = "on off true false";

// Those that take any value and are not reported have no effect.
constexpr auto kPgSettings = std::to_array<PgSetting>({
    {"application_name", "", "*", true},
    {"client_encoding", "UTF8", "utf8 utf-8 'utf-8' unicode sql_ascii", true},
    {"DateStyle", "ISO, MDY", "iso", true},
    {"default_transaction_read_only", "off", kTruthWords, true},
    {"in_hot_standby", "off", "", true},
    {"integer_datetimes", "on", "", true},
    {"IntervalStyle", "postgres", "postgres", true},
    {"is_superuser", "off", "", true},
    {"server_encoding", "UTF8", "", true},
    {"server_version", kPostgresVersion, "", true},
    {"session_authorization", "", "", true},
    {"standard_conforming_strings", "on", "on true", true},
    {"transaction_read_only", "off", kTruthWords},
    {"bytea_output", "hex", "hex"},
    {"idle_in_transaction_session_timeout", "0", "0"},
    {"lock_timeout", "0", "*"},
    {"client_min_messages", "notice", "*"},
    {"extra_float_digits", "1", "*"},
    {"geqo", "off", "*"},
    {"jit", "off", "*"},
    {"row_security", "on", "*"},
    {"synchronous_commit", "on", "*"},
    {"default_table_access_method", "heap", "heap"},
    {"default_tablespace", "", ""},
    {"lc_collate", "C", ""},
    {"lc_ctype", "C", ""},
    {"max_identifier_length", "63", ""},
    {"max_index_keys", "32", ""},
    {"server_version_num", "140000", ""},
});

const PgSetting* find_pg_setting(const std::string& name) {
  const auto* found =
      std::ranges::find(kPgSettings, name, [](const PgSetting& setting) { return lower_case(setting.name); });
  return found == kPgSettings.end() ? nullptr : found;
}

// Returns the value as clients expect to see it.
std::string checked_value(const PgSetting& setting, const std::string& value) {
  if (setting.accepts.empty()) {
    throw PgError("55P02", std::format("The setting {} cannot be changed", setting.name));
  }
  const std::string word = lower_case(value.substr(0, value.find_first_of(", ")));
  if (setting.accepts == "*") {
    return value;
  }
  if (std::ranges::count(duckdb::StringUtil::Split(std::string(setting.accepts), ' '), word) == 0) {
    throw PgError(kNotSupported,
                  std::format("The setting {} cannot be \"{}\". It takes: {}", setting.name, value, setting.accepts));
  }
  if (setting.accepts == kTruthWords) {
    return word == "on" || word == "true" ? "on" : "off";
  }
  return std::string(word == "sql_ascii" ? "SQL_ASCII" : setting.initial);
}

}  // namespace

PgSettings::PgSettings(Backend& backend) : backend_(backend) {
  duckdb::DatabaseInstance& database = *backend.session().context().db;
  for (const PgSetting& setting : kPgSettings) {
    database.config.AddExtensionOption(std::string(setting.name), "For PostgreSQL's clients",
                                       duckdb::LogicalType::VARCHAR, duckdb::Value(std::string(setting.initial)));
  }
  database.config.SetOption("session_authorization", duckdb::Value(backend.login().user));
  database.config.SetOption("is_superuser", duckdb::Value(backend.login().role == Role::kAdmin ? "on" : "off"));
  using enum duckdb::LogicalTypeId;
  add_value_function(database, "set_config", {VARCHAR, VARCHAR, BOOLEAN}, VARCHAR,
                     [this](std::span<const duckdb::Value> arguments, duckdb::ClientContext&) {
                       request(lower_case(arguments[0].ToString()), arguments[1].ToString(),
                               arguments[2].GetValue<bool>());
                       return arguments[1];
                     });
  for (const auto& [name, value] : backend.login().settings) {
    assign(lower_case(name), value);
  }
}

bool PgSettings::covers(const std::string& name) {
  return find_pg_setting(name) != nullptr || find_setting(name) != nullptr || name == "timezone" ||
         name == "search_path" || name == "default_transaction_isolation";
}

void PgSettings::assign(const std::string& name, const std::string& value) {
  if (const PgSetting* setting = find_pg_setting(name)) {
    backend_.session().context().db->config.SetOption(std::string(setting->name),
                                                      duckdb::Value(checked_value(*setting, value)));
  } else if (name == "search_path") {
    assign_search_path(value);
  } else if (name.ends_with("transaction_isolation")) {
    const std::string level = lower_case(value);
    if (level == "serializable") {
      throw PgError(kNotSupported, "The strictest isolation is REPEATABLE READ, which reads one snapshot");
    }
    const std::string ours = level == "read uncommitted" ? "read committed" : level;
    backend_.run("SET transaction_isolation = " + quote_string(level == "repeatable read" ? "snapshot" : ours));
  } else {
    backend_.run(std::format("SET {} = {}", quote_name(name), quote_string(value)));
    if (name == "max_running_queries") {
      backend_.activity().set_limit(backend_.session().settings().max_running_queries);
    }
  }
}

// As in PostgreSQL, a schema that does not exist is passed over.
void PgSettings::assign_search_path(const std::string& path) {
  std::vector<std::string> kept;
  for (const duckdb::CatalogSearchEntry& entry : duckdb::CatalogSearchEntry::ParseList(path)) {
    const std::string schema(trim(entry.schema));
    if (!entry.catalog.empty()) {
      kept.push_back(quote_name(trim(entry.catalog)) + '.' + quote_name(schema));
    } else if (!schema.empty() && schema != "pg_catalog" && backend_.has_schema(schema)) {
      kept.push_back(quote_name(schema));
    }
  }
  backend_.run(kept.empty() ? "RESET search_path" : "SET search_path = " + quote_string(join(kept, ",")));
}

void PgSettings::set(const std::string& name, const std::optional<std::string>& value) {
  const std::string key = name == "default_transaction_isolation" ? "transaction_isolation" : name;
  const std::string before = backend_.setting(key).value_or("");
  const auto at_start = at_start_.find(key);
  assign(key, value.value_or(at_start == at_start_.end() ? before : at_start->second));
  at_start_.emplace(key, before);
  before_transaction_.erase(key);
}

void PgSettings::set_local(const std::string& name, const std::optional<std::string>& value) {
  const auto earlier = before_transaction_.find(name);
  const std::string before =
      earlier == before_transaction_.end() ? backend_.setting(name).value_or("") : earlier->second;
  set(name, value);
  before_transaction_[name] = before;
}

void PgSettings::end_transaction() {
  for (const auto& [name, value] : std::exchange(before_transaction_, {})) {
    assign(name, value);
  }
}

void PgSettings::reset_all() {
  for (const auto& [name, value] : std::exchange(at_start_, {})) {
    if (name != "max_running_queries") {
      assign(name, value);
    }
  }
}

void PgSettings::request(std::string name, std::string value, bool is_local) {
  const std::scoped_lock lock(mutex_);
  requests_.emplace_back(std::move(name), std::move(value), is_local);
}

void PgSettings::apply_requests() {
  std::unique_lock lock(mutex_);
  const auto requests = std::exchange(requests_, {});
  lock.unlock();
  for (const auto& [name, value, is_local] : requests) {
    is_local ? set_local(name, value) : set(name, value);
  }
}

void PgSettings::report(std::map<std::string, std::string>& reported, Channel& channel) const {
  const auto report_one = [&](const std::string& name) {
    const std::string value = backend_.setting(name).value_or("");
    const auto [known, is_new] = reported.emplace(name, value);
    if (is_new || std::exchange(known->second, value) != value) {
      channel.send_parameter(name, value);
    }
  };
  report_one("TimeZone");
  for (const PgSetting& setting : kPgSettings) {
    if (setting.is_reported) {
      report_one(std::string(setting.name));
    }
  }
}

}  // namespace merganser::server
