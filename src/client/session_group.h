// What the sessions on one set of segments share.
//
// Each session plans in a DuckDB of its own, so its tables in memory, its views and its transaction are its own too.
// But the segments have one DuckDB each for all sessions. So a change that DuckDB makes to a whole database, such as
// memory_limit, an extension or a secret, is listed here, and every session repeats it before its next statement.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "coordinator/engine.h"
#include "merganser/connection.h"

namespace merganser {

struct SessionGroup {
  Options options;
  int default_threads = 1;  // of each session's own database
  std::shared_ptr<SegmentSet> segments{};

  // A session holds this lock while it makes a change and lists it, so all sessions make the changes in one order.
  std::mutex mutex{};
  std::vector<SessionChange> shared_changes{};
  // The options' settings, with which each new session starts.
  std::vector<SettingChange> opening_settings{};
};

// `transport` is segment 0's, or null for segments in this process.
[[nodiscard]] std::shared_ptr<SessionGroup> start_session_group(const Options& options,
                                                                std::unique_ptr<Transport> transport);

}  // namespace merganser
