#include "client/settings/session_statements.h"

#include <algorithm>
#include <array>
#include <format>

#include "client/settings/setting_table.h"
#include "duck/setting_change.h"
#include "duck/sql_text.h"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/main/attached_database.hpp"
#include "duckdb/main/config.hpp"
#include "duckdb/main/database_manager.hpp"
#include "duckdb/parser/expression/columnref_expression.hpp"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/parsed_data/create_secret_info.hpp"
#include "duckdb/parser/statement/attach_statement.hpp"
#include "duckdb/parser/statement/create_statement.hpp"
#include "duckdb/parser/statement/drop_statement.hpp"
#include "duckdb/parser/statement/load_statement.hpp"
#include "duckdb/parser/statement/set_statement.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/expression_binder/constant_binder.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

using Expression = duckdb::unique_ptr<duckdb::ParsedExpression>;

// They concern names, planning, output or the user's own statements, none of which a segment has.
constexpr auto kCoordinatorSettings = std::to_array<std::string_view>({
    "allowed_configs",
    "arrow_large_buffer_size",
    "arrow_lossless_conversion",
    "arrow_output_list_view",
    "arrow_output_version",
    "custom_profiling_settings",
    "disabled_log_types",
    "disabled_optimizers",
    "enable_logging",
    "enable_profiling",
    "enable_progress_bar",
    "enable_progress_bar_print",
    "enabled_log_types",
    "errors_as_json",
    "explain_output",
    "lock_configuration",
    "log_query_path",
    "logging_level",
    "logging_mode",
    "logging_storage",
    "produce_arrow_string_view",
    "profile_output",
    "profiling_coverage",
    "profiling_mode",
    "progress_bar_time",
    "schema",
    "search_path",
    "streaming_buffer_size",
});

// Replaces the expression with its value.
duckdb::Value fix_value(Expression& expression, duckdb::ClientContext& context) {
  duckdb::Value value;
  context.RunFunctionInTransaction([&] {
    const auto binder = duckdb::Binder::CreateBinder(context);
    const auto bound = duckdb::ConstantBinder(*binder, context, "A setting's value").Bind(expression);
    value = duckdb::ExpressionExecutor::EvaluateScalar(context, *bound, /*allow_unfoldable=*/true);
  });
  expression = duckdb::make_uniq<duckdb::ConstantExpression>(value);
  return value;
}

std::string literal_of(const duckdb::Value& value) {
  if (value.IsNull()) {
    return "NULL";
  }
  // Whoever takes the value casts it. Text escapes what is nested in it, which ToSQLString does not always.
  const std::string text = quote_string(value.ToString());
  return value.type().IsNested() ? std::format("CAST({} AS {})", text, value.type().ToString()) : text;
}

std::string canonical_name(const std::string& name) {
  const auto option = duckdb::DBConfig::GetOptionByName(name);
  return lower_case(option ? option->name : name);
}

// Left to itself DuckDB spills to files that others can read, under names that collide between processes. Its RESET
// would spill to the working directory, and use cores that are not ours.
SettingChange change_for_coordinator(const SettingChange& change, const std::optional<duckdb::Value>& value,
                                     Session& session) {
  if (change.name == kThreadsSetting && !value) {
    return setting_change(kThreadsSetting, duckdb::Value::BIGINT(session.thread_count()));
  }
  if (change.name != kSpillSetting) {
    return change;
  }
  const std::optional<Path> parent = value ? std::optional<Path>(value->ToString()) : std::nullopt;
  const Path folder = parent && parent->empty() ? "" : session.make_spill_folder(parent).value_or(parent.value_or(""));
  return setting_change(kSpillSetting, duckdb::Value(folder.string()));
}

// The caller holds the group's lock, and has made the change itself.
void share_with_sessions(SessionChange change, Session& session) {
  session.group()->shared_changes.push_back(std::move(change));
  ++session.shared_changes_made();
}

void share_with_all(const SessionChange& change, Session& session) {
  session.tell_segments(change);
  share_with_sessions(change, session);
}

// The caller holds the group's lock. The changes go through a connection of their own, which no rollback undoes.
void repeat_shared_changes(Session& session, std::size_t most = SIZE_MAX) {
  const std::vector<SessionChange>& changes = session.group()->shared_changes;
  const std::size_t end = std::min(changes.size(), most);
  if (session.shared_changes_made() >= end) {
    return;
  }
  duckdb::Connection connection(*session.context().db);
  while (session.shared_changes_made() < end) {
    const SessionChange& change = changes[session.shared_changes_made()++];
    duckdb::unique_ptr<duckdb::MaterializedQueryResult> result;
    if (const auto* setting = std::get_if<SettingChange>(&change)) {
      std::optional<duckdb::Value> value;
      if (setting->value) {
        value = deserialized<duckdb::Value>(*setting->value, *connection.context);
      }
      result = connection.Query(statement_for(change_for_coordinator(*setting, value, session), *connection.context));
    } else {
      result = connection.Query(std::get<std::string>(change));
    }
    if (result->HasError()) {
      result->ThrowError("Cannot repeat a change that another session made: ");
    }
  }
}

// The caller holds the group's lock. Only an admin can have made these changes, so they may name any file.
void catch_up_with_others(Session& session) {
  if (session.shared_changes_made() == session.group()->shared_changes.size()) {
    return;
  }
  session.lift_confinement();
  try {
    repeat_shared_changes(session);
  } catch (...) {
    session.confine();
    throw;
  }
  session.confine();
}

Rows run_set(duckdb::SetStatement& set, Session& session) {
  const std::string name = canonical_name(set.name);
  const bool is_ours = find_setting(name) != nullptr;
  std::optional<duckdb::Value> value;
  if (set.set_type == duckdb::SetType::SET) {
    value = fix_value(set.Cast<duckdb::SetVariableStatement>().value, session.context());
  }
  if (name == kSpillSetting && value) {
    // The working directory may change before a segment hears of it.
    const bool is_none = value->IsNull() || value->ToString().empty();
    value = duckdb::Value(is_none ? "" : std::filesystem::absolute(value->ToString()).string());
  }
  // This session has its database to itself, so the scopes of our settings could only hide each other.
  const SettingChange change = setting_change(name, value, is_ours ? duckdb::SetScope::AUTOMATIC : set.scope);
  Statement statement = statement_for(change_for_coordinator(change, value, session), session.context());
  statement->Cast<duckdb::SetStatement>().name = set.name;  // lock_configuration and errors go by the user's spelling.
  statement->query = set.query;
  Rows rows = session.run_locally(std::move(statement));
  const bool is_for_segments = std::ranges::count(kCoordinatorSettings, name) == 0;
  if (is_ours) {
    session.reload_settings();
  } else if (changes_whole_database(change, session.context())) {
    is_for_segments ? share_with_all(change, session) : share_with_sessions(change, session);
  } else if (is_for_segments) {
    session.keep_for_segments(change);
  }
  // The search path is saved as it stands, since the schemas that it once named may be gone.
  if (name != "schema" && name != "search_path") {
    session.journal().entries.push_back({.statement = change});
  }
  return rows;
}

// The secret's name and options, as they follow CREATE SECRET.
std::string secret_definition(duckdb::CreateSecretInfo& secret, duckdb::ClientContext& context) {
  std::vector<std::string> options;
  const auto add_option = [&](const std::string& name, Expression& expression) {
    if (expression) {
      options.push_back(std::format("{} ({})", quote_name(name), literal_of(fix_value(expression, context))));
    }
  };
  add_option("type", secret.type);
  add_option("provider", secret.provider);
  add_option("scope", secret.scope);
  for (auto& [name, expression] : secret.options) {
    add_option(name, expression);
  }
  return std::format("{} ({})", quote_name(secret.name), join(options));
}

// Segments keep secrets in memory only. The coordinator alone stores a persistent one.
Rows create_secret(Statement statement, Session& session) {
  auto& secret = statement->Cast<duckdb::CreateStatement>().info->Cast<duckdb::CreateSecretInfo>();
  const std::string definition = secret_definition(secret, session.context());
  const bool keeps_existing = secret.on_conflict == duckdb::OnCreateConflict::IGNORE_ON_CONFLICT;
  const bool is_persistent = secret.persist_type == duckdb::SecretPersistType::PERSISTENT;
  const JournalEntry entry{
      .statement = std::format("CREATE {} SECRET IF NOT EXISTS {}", is_persistent ? "PERSISTENT" : "", definition),
      .secret = lower_case(secret.name)};
  Rows rows = session.run_locally(std::move(statement));
  share_with_all(
      std::format("CREATE {} {}", keeps_existing ? "TEMPORARY SECRET IF NOT EXISTS" : "OR REPLACE TEMPORARY SECRET",
                  definition),
      session);
  std::vector<JournalEntry>& journal = session.journal().entries;
  if (const auto earlier = std::ranges::find(journal, entry.secret, &JournalEntry::secret); earlier == journal.end()) {
    journal.push_back(entry);
  } else if (!keeps_existing) {
    *earlier = entry;
  }
  return rows;
}

Rows drop_secret(Statement statement, Session& session) {
  const std::string name = lower_case(statement->Cast<duckdb::DropStatement>().info->name);
  Rows rows = session.run_locally(std::move(statement));
  share_with_all("DROP TEMPORARY SECRET IF EXISTS " + quote_name(name), session);
  std::erase_if(session.journal().entries, [&](const JournalEntry& entry) { return entry.secret == name; });
  return rows;
}

Rows load_extension(Statement statement, Session& session) {
  const std::string sql = "LOAD " + quote_string(statement->Cast<duckdb::LoadStatement>().info->filename);
  Rows rows = session.run_locally(std::move(statement));
  share_with_all(sql, session);
  session.journal().entries.push_back({.statement = sql});
  return rows;
}

// Only the coordinator reads an attached database, so the segments are not told.
Rows attach_database(Statement statement, Session& session) {
  duckdb::AttachInfo& attach = *statement->Cast<duckdb::AttachStatement>().info;
  std::vector<std::string> options;
  for (auto& [name, expression] : attach.parsed_options) {
    if (const auto* word = dynamic_cast<const duckdb::ColumnRefExpression*>(expression.get())) {
      expression = duckdb::make_uniq<duckdb::ConstantExpression>(word->GetColumnName());  // as in TYPE delta
    }
    options.push_back(std::format("{} ({})", quote_name(name), literal_of(fix_value(expression, session.context()))));
  }
  const std::string path = attach.path;
  duckdb::DatabaseManager& databases = duckdb::DatabaseManager::Get(session.context());
  const auto before = databases.GetDatabases();
  Rows rows = session.run_locally(std::move(statement));
  for (const auto& database : databases.GetDatabases()) {
    if (std::ranges::count(before, database) != 0 || database->GetVisibility() == duckdb::AttachVisibility::HIDDEN) {
      continue;
    }
    std::error_code no_such_file;
    const Path file = std::filesystem::canonical(path, no_such_file);
    const std::string& name = database->GetName();
    std::erase_if(session.journal().entries, [&](const JournalEntry& entry) { return entry.database == name; });
    session.journal().entries.push_back(
        {.statement = std::format("ATTACH OR REPLACE {} AS {} {}", quote_string(no_such_file ? path : file.string()),
                                  quote_name(name), options.empty() ? "" : "(" + join(options) + ")"),
         .database = name});
  }
  return rows;
}

}  // namespace

bool is_session_statement(const duckdb::SQLStatement& statement) {
  switch (statement.type) {
    case duckdb::StatementType::SET_STATEMENT:
      return statement.Cast<duckdb::SetStatement>().scope != duckdb::SetScope::VARIABLE;
    case duckdb::StatementType::ATTACH_STATEMENT:
      return statement.named_param_map.empty();
    case duckdb::StatementType::LOAD_STATEMENT:
      return statement.Cast<duckdb::LoadStatement>().info->load_type == duckdb::LoadType::LOAD;
    case duckdb::StatementType::CREATE_STATEMENT:
      return statement.Cast<duckdb::CreateStatement>().info->type == duckdb::CatalogType::SECRET_ENTRY;
    case duckdb::StatementType::DROP_STATEMENT:
      return statement.Cast<duckdb::DropStatement>().info->type == duckdb::CatalogType::SECRET_ENTRY;
    default:
      return false;
  }
}

void follow_other_sessions(Session& session) {
  const std::scoped_lock lock(session.group()->mutex);
  catch_up_with_others(session);
}

void keep_opening_settings(Session& session) {
  SessionGroup& group = *session.group();
  for (const JournalEntry& entry : std::exchange(session.journal().entries, {})) {
    if (const auto* setting = std::get_if<SettingChange>(&entry.statement)) {
      group.opening_settings.push_back(*setting);
    }
  }
}

void apply_opening_settings(Session& session) {
  const std::scoped_lock lock(session.group()->mutex);
  for (const SettingChange& setting : session.group()->opening_settings) {
    if (changes_whole_database(setting, session.context())) {
      // It is the next of the shared changes, and the segments have it already.
      repeat_shared_changes(session, session.shared_changes_made() + 1);
    } else {
      static_cast<void>(run_set(statement_for(setting, session.context())->Cast<duckdb::SetStatement>(), session));
    }
  }
  session.journal().entries.clear();
}

Rows run_session_statement(Statement statement, Session& session) {
  if (!statement->named_param_map.empty()) {
    throw SqlError("Settings and secrets take no parameters. Use SET VARIABLE and getvariable().");
  }
  if (statement->type == duckdb::StatementType::ATTACH_STATEMENT) {
    return attach_database(std::move(statement), session);
  }
  const std::scoped_lock lock(session.group()->mutex);
  catch_up_with_others(session);
  if (statement->type == duckdb::StatementType::SET_STATEMENT) {
    return run_set(statement->Cast<duckdb::SetStatement>(), session);
  }
  if (statement->type == duckdb::StatementType::LOAD_STATEMENT) {
    return load_extension(std::move(statement), session);
  }
  if (!session.context().transaction.IsAutoCommit()) {
    throw SqlError("A secret cannot be created or dropped inside a transaction: the segments could not roll it back");
  }
  const bool drops = statement->type == duckdb::StatementType::DROP_STATEMENT;
  return drops ? drop_secret(std::move(statement), session) : create_secret(std::move(statement), session);
}

}  // namespace merganser
