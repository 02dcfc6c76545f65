#include "client/attempts.h"

#include "client/statements.h"
#include "merganser/error.h"

namespace merganser {

void set_next_attempt(Connection& connection, Attempt attempt) {
  if (!attempt.key.empty() && !is_attempt_key(attempt.key)) {
    throw UsageError("An attempt's key must come from make_attempt_key()");
  }
  ConnectionInternals::session_of(connection)->set_next_attempt(std::move(attempt));
}

bool has_exchange_directory(const Connection& connection) {
  return !ConnectionInternals::session_of(connection)->settings().exchange_directory.empty();
}

}  // namespace merganser
