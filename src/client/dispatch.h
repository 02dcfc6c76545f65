// Sends each statement to whoever carries it out.
#pragma once

#include <string_view>

#include "client/session.h"
#include "merganser/result.h"

namespace merganser {

struct Answer {
  ResultKind kind;
  Rows rows;  // a stream, if the session's statement must stay open to read them
};

// Parses and starts the session's open statement.
[[nodiscard]] Answer dispatch(std::string_view text, Session& session);

}  // namespace merganser
