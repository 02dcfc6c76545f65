// A session's state as bytes, from which a new connection takes it over.
//
// Nothing is evaluated or bound again, so a variable keeps its value and a view needs no file until it is used.
#pragma once

#include <string>

#include "client/session.h"

namespace merganser {

// Leaves an open result open.
[[nodiscard]] SavedSession save_state(Session& session);

// A statement must be open on `session`.
void restore_state(const std::string& state, Session& session);

}  // namespace merganser
