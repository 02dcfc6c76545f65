// Opens sessions and runs their statements, for Connection and for the server.
#pragma once

#include <map>

#include "client/results/result_state.h"
#include "client/sql/tokens.h"

namespace merganser {

// Gives the statement's parameters, once the statement is open.
using ParameterSource = std::function<StatementParameters(duckdb::ClientContext&)>;

// What Connection keeps from its users.
struct ConnectionInternals {
  [[nodiscard]] static const std::shared_ptr<Session>& session_of(const Connection& connection);
};

// All of these throw the public errors.
[[nodiscard]] std::shared_ptr<Session> open_first_session(const Options& options, std::unique_ptr<Transport> transport);
[[nodiscard]] std::shared_ptr<Session> open_another_session(std::shared_ptr<SessionGroup> group,
                                                            std::optional<Serving> serving = std::nullopt);

std::shared_ptr<Result::State> start_statement(const std::shared_ptr<Session>& session, const StatementText& statement,
                                               const ParameterSource& parameters = {});
// Runs `action` as a statement that is not the user's, and so leaves no profile.
void run_unprofiled(Session& session, const std::function<void()>& action);

}  // namespace merganser
