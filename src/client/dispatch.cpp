#include "client/dispatch.h"

#include <format>
#include <sstream>

#include "catalog/listings.h"
#include "client/access/confinement.h"
#include "client/settings/session_statements.h"
#include "client/sql/secrets.h"
#include "client/tables/folder_statements.h"
#include "client/tables/target.h"
#include "client/writes/folder_copy.h"
#include "client/writes/partitioned_copy.h"
#include "client/writes/staged_copy.h"
#include "duck/guards/guards.h"
#include "duck/urls.h"
#include "duckdb/main/database_manager.hpp"
#include "duckdb/main/materialized_query_result.hpp"
#include "duckdb/parser/statement/create_statement.hpp"
#include "duckdb/parser/statement/explain_statement.hpp"
#include "merganser/error.h"
#include "profile/profile_format.h"

namespace merganser {
namespace {

using duckdb::StatementType;

// Returns nothing unless Merganser carries the statement out itself, because it changes files.
std::optional<Answer> change_files(const duckdb::SQLStatement& statement, const PlainSql& sql, WriteMode mode,
                                   Session& session) {
  std::optional<Answer> answer = change_folder(statement, sql, mode, session);
  answer = answer ? std::move(answer) : copy_to_partitions(statement, mode, session);
  return answer ? std::move(answer) : copy_to_folder(statement, mode, session);
}

Answer run(Statement statement, const PlainSql& sql, Session& session) {
  if (statement->type == StatementType::SELECT_STATEMENT && sql.distributed_by.empty()) {
    return answer_of(session.run(std::move(statement)));
  }
  if (session.folder() != nullptr) {
    session.folder()->note_catalog_change();
  }
  if (std::optional<Answer> answer = change_files(*statement, sql, WriteMode::kRun, session)) {
    return *std::move(answer);
  }
  if (Rows rows = run_staged_copy(*statement, session)) {
    return answer_of(std::move(rows));
  }
  if (is_session_statement(*statement)) {
    return answer_of(run_session_statement(std::move(statement), session));
  }
  return answer_of(session.run(std::move(statement)));
}

void run_to_end(Statement statement, const PlainSql& sql, Session& session) {
  const Answer answer = run(std::move(statement), sql, session);
  while (session.fetch(*answer.rows)) {
  }
}

std::string duckdb_plan(Statement statement, Session& session) {
  auto explain = duckdb::make_uniq<duckdb::ExplainStatement>(std::move(statement));
  explain->query = explain->stmt->query;
  explain->named_param_map = explain->stmt->named_param_map;
  const Rows rows = session.run_locally(std::move(explain));
  std::string plan;
  for (const auto& row : rows->Cast<duckdb::MaterializedQueryResult>().Collection().Rows()) {
    plan += row.GetValue(1).ToString();
  }
  return without_url_keys(plan);
}

// `on_coordinator` is the statement, if it is one that DuckDB can explain.
std::string describe_profile(const Profile& profile, bool analyzed, Statement on_coordinator, Session& session) {
  if (!profile.stages.empty()) {
    return to_text(profile, analyzed);
  }
  const std::string summary = analyzed
                                  ? std::format("No stages: it ran on the coordinator, in {:.3f} s.\n", profile.seconds)
                                  : "No stages: it runs on the coordinator.\n";
  return on_coordinator ? summary + duckdb_plan(std::move(on_coordinator), session) : summary;
}

Answer explain(duckdb::ExplainStatement& explain, const PlainSql& sql, Session& session) {
  const duckdb::ExplainFormat format = explain.explain_format;
  using enum duckdb::ExplainFormat;
  if (format != DEFAULT && format != TEXT && format != JSON && format != HTML) {
    throw SqlError("EXPLAIN takes the formats text, json and html");
  }
  Statement statement = std::move(explain.stmt);
  statement->query = explain.query;
  statement->named_param_map = explain.named_param_map;
  const bool analyzed = explain.explain_type == duckdb::ExplainType::EXPLAIN_ANALYZE;
  // After it has run, only a query is sure to bind again.
  Statement on_coordinator =
      !analyzed || statement->type == StatementType::SELECT_STATEMENT ? statement->Copy() : nullptr;
  if (analyzed) {
    run_to_end(std::move(statement), sql, session);
  } else if (change_files(*statement, sql, WriteMode::kExplain, session)) {
    on_coordinator = nullptr;
  } else {
    session.plan(std::move(statement), std::nullopt);
  }

  const Profile profile = session.profile();
  std::istringstream text;
  if (format == JSON || format == HTML) {
    text.str(format == JSON ? to_json(profile) : to_html({&profile, 1}));
  } else {
    text.str(describe_profile(profile, analyzed, std::move(on_coordinator), session));
  }
  std::vector<duckdb::Value> lines;
  for (std::string line; std::getline(text, line);) {
    lines.emplace_back(line);
  }
  return answer_of(ResultKind::kPlan, "plan", duckdb::LogicalType::VARCHAR, lines, session);
}

void prepare_remote_folder(const StatementText& statement, const duckdb::SQLStatement& parsed, Session& session) {
  const auto* create = dynamic_cast<const duckdb::CreateStatement*>(&parsed);
  if (create != nullptr && create->info->type == duckdb::CatalogType::TABLE_ENTRY && !create->info->temporary &&
      (create->info->catalog.empty() && (create->info->schema.empty() || create->info->schema == DEFAULT_SCHEMA)) &&
      duckdb::DatabaseManager::GetDefaultDatabase(session.context()) == kFolderCatalogName) {
    throw SqlError("A data folder in an object store is only for reading. Use COPY … TO, or CREATE TEMP TABLE.");
  }
  const auto lists_tables = [](const Token& token) {
    return std::ranges::any_of(std::array{"show", "show_tables", "information_schema", "duckdb_views", "duckdb_columns",
                                          "pg_class", "pg_views", "pg_tables"},
                               [&](const char* word) { return token.is(word); });
  };
  if (std::ranges::any_of(statement.tokens, lists_tables)) {
    session.remote_folder()->show_tables();
  }
}

}  // namespace

duckdb::vector<Statement> parse_statement(const PlainSql& sql, Session& session) {
  duckdb::vector<Statement> statements = session.connection().ExtractStatements(sql.text);
  for (const Statement& part : statements) {
    if (session.role() != Role::kAdmin) {
      check_statement(*part, session.role());
    }
  }
  return statements;
}

Answer dispatch(const StatementText& statement, Session& session) {
  session.set_sql(shown_sql(statement.text, statement.tokens));
  const PlainSql sql = to_plain_sql(statement.text, statement.tokens);
  duckdb::vector<Statement> statements = parse_statement(sql, session);
  if (statements.size() > 1 && folder_table_changed_by(*statements.front(), session)) {
    join_column_addition(statements);
  }
  guard_statements(session.context(), statements);
  if (statements.empty()) {
    return no_answer(session);
  }
  Statement last = std::move(statements.back());
  statements.pop_back();
  if (session.folder() != nullptr) {
    complete_descriptions(*last);
  }
  if (session.remote_folder() != nullptr) {
    prepare_remote_folder(statement, *last, session);
  }
  session.parameters().check(*last);
  for (Statement& earlier : statements) {
    run_to_end(std::move(earlier), {}, session);
    if (session.folder() != nullptr) {
      session.folder()->begin_statement();  // The next part may use a table that this one made.
    }
  }
  if (last->type == StatementType::EXPLAIN_STATEMENT) {
    return explain(last->Cast<duckdb::ExplainStatement>(), sql, session);
  }
  return run(std::move(last), sql, session);
}

}  // namespace merganser
