#include "client/dispatch.h"

#include <format>
#include <sstream>

#include "catalog/column_constraints.h"
#include "client/settings/session_statements.h"
#include "client/sql/dialect.h"
#include "client/sql/secrets.h"
#include "client/writes/file_change.h"
#include "client/writes/staged_copy.h"
#include "duck/guards/guards.h"
#include "duck/urls.h"
#include "duckdb/common/types/column/column_data_collection.hpp"
#include "duckdb/main/materialized_query_result.hpp"
#include "duckdb/main/settings.hpp"
#include "duckdb/parser/statement/explain_statement.hpp"
#include "merganser/error.h"
#include "profile/profile_format.h"

namespace merganser {
namespace {

using duckdb::StatementType;
using Keys = std::vector<std::string>;

Answer answer_of(ResultKind kind, const std::string& column, const duckdb::LogicalType& type,
                 const std::vector<duckdb::Value>& values, Session& session) {
  auto& allocator = duckdb::Allocator::DefaultAllocator();
  const duckdb::vector<duckdb::LogicalType> types = {type};
  auto collection = duckdb::make_uniq<duckdb::ColumnDataCollection>(allocator, types);
  duckdb::DataChunk chunk;
  chunk.Initialize(allocator, types);
  for (const duckdb::Value& value : values) {
    chunk.Reset();
    chunk.SetValue(0, 0, value);
    chunk.SetCardinality(1);
    collection->Append(chunk);
  }
  return {kind, duckdb::make_uniq<duckdb::MaterializedQueryResult>(
                    StatementType::SELECT_STATEMENT, duckdb::StatementProperties(), duckdb::vector<std::string>{column},
                    std::move(collection), session.context().GetClientProperties())};
}

Answer answer_of(Rows rows) {
  switch (rows->properties.return_type) {
    case duckdb::StatementReturnType::QUERY_RESULT:
      return {ResultKind::kRows, std::move(rows)};
    case duckdb::StatementReturnType::CHANGED_ROWS:
      return {ResultKind::kCount, std::move(rows)};
    default:
      return {ResultKind::kNothing, std::move(rows)};
  }
}

std::optional<FileChange> plan_file_change(const duckdb::SQLStatement& statement, const Keys& keys, Session& session) {
  std::optional<FileChange> change = plan_table_change(statement, keys, session);
  if (!change) {
    change = plan_folder_copy(statement, session);
  }
  if (change && !duckdb::Settings::Get<duckdb::EnableExternalAccessSetting>(session.context())) {
    throw SqlError("Files cannot be changed while enable_external_access is off");
  }
  return change;
}

Answer carry_out(FileChange change, Session& session) {
  if (!change.query) {
    change.commit(nullptr, {});
    return answer_of(ResultKind::kNothing, "Success", duckdb::LogicalType::BOOLEAN, {}, session);
  }
  const ScratchFolder scratch(change.scratch_parent);
  change.request.folder = scratch.path();
  change.request.prefix = data_file_prefix(scratch.id());
  const std::vector<WrittenFile> written = session.write(std::move(change.query), change.request);
  change.commit(&scratch, written);
  std::int64_t rows = 0;
  for (const WrittenFile& file : written) {
    rows += static_cast<std::int64_t>(file.rows);
  }
  return answer_of(ResultKind::kCount, "Count", duckdb::LogicalType::BIGINT, {duckdb::Value::BIGINT(rows)}, session);
}

Answer run(Statement statement, const Keys& keys, Session& session) {
  if (statement->type == StatementType::SELECT_STATEMENT && keys.empty()) {
    return answer_of(session.run(std::move(statement)));
  }
  if (session.folder() != nullptr) {
    session.folder()->note_catalog_change();
  }
  if (std::optional<FileChange> change = plan_file_change(*statement, keys, session)) {
    return carry_out(*std::move(change), session);
  }
  if (Rows rows = run_staged_copy(*statement, session)) {
    return answer_of(std::move(rows));
  }
  if (is_session_statement(*statement)) {
    return answer_of(run_session_statement(std::move(statement), session));
  }
  return answer_of(session.run(std::move(statement)));
}

void run_to_end(Statement statement, const Keys& keys, Session& session) {
  const Answer answer = run(std::move(statement), keys, session);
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

Answer explain(duckdb::ExplainStatement& explain, const Keys& keys, Session& session) {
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
    run_to_end(std::move(statement), keys, session);
  } else if (std::optional<FileChange> change = plan_file_change(*statement, keys, session)) {
    on_coordinator = nullptr;
    if (change->query) {
      session.plan(std::move(change->query), change->request);
    }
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

}  // namespace

Answer dispatch(const StatementText& statement, Session& session) {
  session.set_sql(shown_sql(statement.text, statement.tokens));
  const PlainSql sql = to_plain_sql(statement.text, statement.tokens);
  // DuckDB expands PIVOT and some pragmas into several statements, or into none.
  duckdb::vector<Statement> statements = session.connection().ExtractStatements(sql.text);
  guard_statements(session.context(), statements);
  if (statements.empty()) {
    return answer_of(ResultKind::kNothing, "Success", duckdb::LogicalType::BOOLEAN, {}, session);
  }
  Statement last = std::move(statements.back());
  statements.pop_back();
  if (session.folder() != nullptr) {
    show_constraints(*last);
  }
  session.parameters().check(*last);
  for (Statement& earlier : statements) {
    run_to_end(std::move(earlier), {}, session);
  }
  if (last->type == StatementType::EXPLAIN_STATEMENT) {
    return explain(last->Cast<duckdb::ExplainStatement>(), sql.distributed_by, session);
  }
  return run(std::move(last), sql.distributed_by, session);
}

}  // namespace merganser
