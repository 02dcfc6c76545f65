#include "client/statements.h"

#include <format>

#include "client/dispatch.h"
#include "client/errors.h"
#include "client/settings/session_statements.h"
#include "duck/sql_text.h"
#include "merganser/error.h"

namespace merganser {
namespace {

std::shared_ptr<Session> open_session(std::shared_ptr<SessionGroup> group, std::optional<Serving> serving) {
  return {std::make_unique<Session>(std::move(group), std::move(serving)).release(), [](const Session* ended) {
            if (!ended->is_inherited()) {
              std::default_delete<const Session>()(ended);
            }
          }};
}

}  // namespace

std::shared_ptr<Session> open_first_session(const Options& options, std::unique_ptr<Transport> transport) {
  std::shared_ptr<Session> session;
  try {
    session = open_session(start_session_group(options, std::move(transport)), std::nullopt);
  } catch (...) {
    rethrow_as_public_error();
  }
  for (const auto& [name, value] : options.settings) {
    try {
      const std::string sql = std::format("SET {} = {}", quote_name(name), quote_string(value));
      start_statement(session, {.text = sql, .tokens = tokenize(sql)});
    } catch (const SqlError& error) {
      const std::string_view message = error.what();
      throw UsageError(std::format("Cannot set {}. {}", name, message.substr(0, message.find("\n\nLINE "))));
    }
  }
  session->set_last_profile(nullptr);
  keep_opening_settings(*session);
  return session;
}

std::shared_ptr<Session> open_another_session(std::shared_ptr<SessionGroup> group, std::optional<Serving> serving) {
  try {
    std::shared_ptr<Session> session = open_session(std::move(group), std::move(serving));
    apply_opening_settings(*session);
    session->confine();
    return session;
  } catch (...) {
    rethrow_as_public_error();
  }
}

std::shared_ptr<Result::State> start_statement(const std::shared_ptr<Session>& session, const StatementText& statement,
                                               const ParameterSource& parameters) {
  try {
    session->begin_statement();
    if (parameters) {
      session->set_parameters(parameters(session->context()));
    }
    return std::make_shared<Result::State>(session, dispatch(statement, *session));
  } catch (...) {
    session->end_statement();
    rethrow_as_public_error(statement.text);
  }
}

void run_unprofiled(Session& session, const std::function<void()>& action) {
  session.throw_if_inherited();
  session.end_statement();
  session.clear_interrupt();
  const auto finish = [&, profile = session.last_profile()] {
    session.end_statement();
    session.set_last_profile(profile);
  };
  try {
    session.begin_statement();
    action();
    finish();
  } catch (...) {
    finish();
    rethrow_as_public_error();
  }
}

}  // namespace merganser
