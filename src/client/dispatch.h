// Sends each statement to whoever carries it out.
#pragma once

#include "client/session.h"
#include "client/sql/tokens.h"
#include "merganser/result.h"

namespace merganser {

struct Answer {
  ResultKind kind;
  Rows rows;  // a stream, if the session's statement must stay open to read them
};

// Parses and starts the session's open statement.
[[nodiscard]] Answer dispatch(const StatementText& statement, Session& session);

}  // namespace merganser
