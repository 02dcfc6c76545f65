#include "merganser/connection.h"

#include "client/arrow/arrow_frames.h"
#include "client/errors.h"
#include "client/settings/saved_session.h"
#include "client/statements.h"
#include "client/table_definitions.h"

namespace merganser {
namespace {

template <typename Item>
NamedParameters named_by_position(const std::vector<Item>& items) {
  NamedParameters parameters;
  for (const Item& item : items) {
    parameters.emplace(std::to_string(parameters.size() + 1), item);
  }
  return parameters;
}

std::vector<std::string> list_names(Session& session, const std::string& sql) {
  std::vector<std::string> names;
  run_unprofiled(session, [&] {
    const Rows rows = session.run_locally(std::move(session.connection().ExtractStatements(sql).at(0)));
    for (const auto& row : *rows) {
      names.push_back(row.GetValue<std::string>(0));
    }
  });
  return names;
}

}  // namespace

struct Connection::State {
  std::shared_ptr<Session> session;  // shared with results and batches
};

const std::shared_ptr<Session>& ConnectionInternals::session_of(const Connection& connection) {
  return connection.state_->session;
}

Connection::Connection(const Options& options) : Connection(options, nullptr) {}

Connection::Connection(const Options& options, std::unique_ptr<Transport> transport)
    : state_(std::make_unique<State>(open_first_session(options, std::move(transport)))) {}

Connection::Connection(std::unique_ptr<State> state) : state_(std::move(state)) {}

Connection Connection::session() const {
  state_->session->throw_if_inherited();
  return Connection(std::make_unique<State>(open_another_session(state_->session->group())));
}

Connection::Connection(Connection&& other) noexcept = default;
Connection& Connection::operator=(Connection&& other) noexcept = default;
Connection::~Connection() = default;

Result Connection::query(std::string_view sql, const std::vector<Value>& parameters) {
  return execute_named(sql, named_by_position(parameters));
}

Result Connection::execute(std::string_view sql, const std::vector<Parameter>& parameters) {
  return execute_named(sql, named_by_position(parameters));
}

Result Connection::execute_named(std::string_view sql, const NamedParameters& parameters) {
  state_->session->throw_if_inherited();
  state_->session->clear_interrupt();
  const std::vector<StatementText> statements = statements_of(sql);
  for (std::size_t i = 0; i + 1 < statements.size(); ++i) {
    const auto result = start_statement(state_->session, statements[i]);
    while (result->fetch()) {
    }
  }
  const auto values = [&](duckdb::ClientContext& context) { return StatementParameters(parameters, context); };
  return Result(start_statement(state_->session, statements.empty() ? StatementText() : statements.back(), values));
}

std::optional<StatementProfile> Connection::last_profile() const {
  auto profile = state_->session->last_profile();
  return profile ? std::optional(StatementProfile(std::move(profile))) : std::nullopt;
}

void Connection::interrupt() {
  if (!state_->session->is_inherited()) {
    state_->session->interrupt();
  }
}

Progress Connection::progress() const {
  StageProgress progress = state_->session->is_inherited() ? StageProgress() : state_->session->progress();
  return {progress.stage, std::move(progress.description), progress.done};
}

void Connection::register_arrow(const std::string& name, ArrowStreamFactory factory) {
  Session& session = *state_->session;
  run_unprofiled(session, [&] { session.frames().create_view(name, std::move(factory), session.connection()); });
}

SavedSession Connection::save_session() {
  state_->session->throw_if_inherited();
  try {
    return save_state(*state_->session);
  } catch (...) {
    rethrow_as_public_error();
  }
}

void Connection::restore_session(const std::string& state) {
  run_unprofiled(*state_->session, [&] { restore_state(state, *state_->session); });
}

std::vector<std::string> Connection::table_definitions(const std::string& name) {
  std::vector<std::string> definitions;
  run_unprofiled(*state_->session, [&] { definitions = definitions_of_tables(name, *state_->session); });
  return definitions;
}

std::vector<std::string> Connection::column_names(const std::string& table) {
  std::vector<std::string> names;
  run_unprofiled(*state_->session, [&] {
    for (const auto& [name, type] : columns_of_table(table, *state_->session)) {
      names.push_back(name);
    }
  });
  return names;
}

std::vector<std::string> Connection::table_names() {
  return list_names(*state_->session,
                    "SELECT table_name FROM duckdb_tables() UNION "
                    "SELECT view_name FROM duckdb_views() WHERE NOT internal ORDER BY 1");
}

std::vector<std::string> Connection::setting_names() {
  return list_names(*state_->session, "SELECT name FROM duckdb_settings() ORDER BY 1");
}

bool Connection::in_transaction() const { return state_->session->is_in_transaction(); }

int Connection::segment_count() const { return state_->session->segment_count(); }

}  // namespace merganser
