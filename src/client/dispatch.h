// Sends each statement to whoever carries it out.
#pragma once

#include "client/answer.h"
#include "client/sql/tokens.h"

namespace merganser {

// Parses and starts the session's open statement.
[[nodiscard]] Answer dispatch(const StatementText& statement, Session& session);

}  // namespace merganser
