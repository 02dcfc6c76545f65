// The part of a session's state that DuckDB cannot list: the values that were given to settings, extensions, secrets
// and attached databases. Their order is kept, as one setting may forbid a later one.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/session_change.h"

namespace merganser {

struct JournalEntry {
  SessionChange statement{};
  std::optional<std::string> secret{};    // the name of the one that it creates
  std::optional<std::string> database{};  // the name of the one that it attaches

  void fields(auto& io) { io(statement, secret, database); }
};

struct SessionJournal {
  std::vector<JournalEntry> entries;
  // The catalog as it was last saved outside a transaction.
  std::optional<std::string> committed_catalog;
  std::set<std::string> created_schemas;  // in lower case
};

}  // namespace merganser
