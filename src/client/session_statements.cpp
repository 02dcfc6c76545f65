#include "client/session_statements.h"

#include <algorithm>
#include <array>
#include <format>

#include "client/setting_table.h"
#include "duck/sql_text.h"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/main/config.hpp"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/parsed_data/create_secret_info.hpp"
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

std::string_view scope_word(duckdb::SetScope scope) {
  if (scope == duckdb::SetScope::GLOBAL) {
    return "GLOBAL ";
  }
  return scope == duckdb::SetScope::SESSION ? "SESSION " : "";
}

// Left to itself DuckDB spills to files that others can read, under names that collide between
// processes, and after RESET to the working directory.
Statement private_spill_setting(const std::optional<Path>& parent, const std::string& query, Session& session) {
  const Path folder = parent && parent->empty() ? "" : session.make_spill_folder(parent).value_or(parent.value_or(""));
  auto statement = duckdb::make_uniq<duckdb::SetVariableStatement>(
      "temp_directory", duckdb::make_uniq<duckdb::ConstantExpression>(duckdb::Value(folder.string())),
      duckdb::SetScope::AUTOMATIC);
  statement->query = query;
  return statement;
}

Rows run_set(Statement statement, Session& session) {
  auto& set = statement->Cast<duckdb::SetStatement>();
  const std::string name = canonical_name(set.name);
  const bool is_ours = find_setting(name) != nullptr;
  if (is_ours) {
    set.scope = duckdb::SetScope::AUTOMATIC;  // The database has one session, so scopes could only hide each other.
  }
  std::string sql = std::format("RESET {}{}", scope_word(set.scope), quote_name(lower_case(set.name)));
  std::optional<Path> spill_parent;
  if (set.set_type == duckdb::SetType::SET) {
    const duckdb::Value value = fix_value(set.Cast<duckdb::SetVariableStatement>().value, session.context());
    sql = std::format("SET {}{} = {}", scope_word(set.scope), quote_name(lower_case(set.name)), literal_of(value));
    spill_parent = value.IsNull() ? "" : value.ToString();
  }
  if (name == "temp_directory") {
    statement = private_spill_setting(spill_parent, statement->query, session);
  }
  Rows rows = session.run_locally(std::move(statement));
  if (is_ours) {
    session.reload_settings();
  } else if (std::ranges::count(kCoordinatorSettings, name) == 0) {
    session.tell_segments(std::move(sql));
  }
  return rows;
}

// Segments keep secrets in memory only. The coordinator alone stores a persistent one.
std::string secret_for_segments(duckdb::CreateSecretInfo& secret, duckdb::ClientContext& context) {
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
  const bool keeps_existing = secret.on_conflict == duckdb::OnCreateConflict::IGNORE_ON_CONFLICT;
  return std::format("CREATE {} {} ({})",
                     keeps_existing ? "TEMPORARY SECRET IF NOT EXISTS" : "OR REPLACE TEMPORARY SECRET",
                     quote_name(secret.name), join(options));
}

std::string sql_for_segments(duckdb::SQLStatement& statement, duckdb::ClientContext& context) {
  if (statement.type == duckdb::StatementType::LOAD_STATEMENT) {
    return "LOAD " + quote_string(statement.Cast<duckdb::LoadStatement>().info->filename);
  }
  if (!context.transaction.IsAutoCommit()) {
    throw SqlError("A secret cannot be created or dropped inside a transaction: the segments could not roll it back");
  }
  if (statement.type == duckdb::StatementType::DROP_STATEMENT) {
    return "DROP TEMPORARY SECRET IF EXISTS " + quote_name(statement.Cast<duckdb::DropStatement>().info->name);
  }
  return secret_for_segments(statement.Cast<duckdb::CreateStatement>().info->Cast<duckdb::CreateSecretInfo>(), context);
}

}  // namespace

bool is_session_statement(const duckdb::SQLStatement& statement) {
  switch (statement.type) {
    case duckdb::StatementType::SET_STATEMENT:
      return statement.Cast<duckdb::SetStatement>().scope != duckdb::SetScope::VARIABLE;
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

Rows run_session_statement(Statement statement, Session& session) {
  if (!statement->named_param_map.empty()) {
    throw SqlError("Settings and secrets take no parameters. Use SET VARIABLE and getvariable().");
  }
  if (statement->type == duckdb::StatementType::SET_STATEMENT) {
    return run_set(std::move(statement), session);
  }
  std::string sql = sql_for_segments(*statement, session.context());
  Rows rows = session.run_locally(std::move(statement));
  session.tell_segments(std::move(sql));
  return rows;
}

}  // namespace merganser
