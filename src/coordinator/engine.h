// Runs the distributable parts of the coordinator's statements on the segments.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "planner/settings.h"
#include "protocol/session_change.h"
#include "protocol/table_layout.h"
#include "transport/transport.h"

namespace duckdb {
struct DBConfig;
}

namespace merganser {

// What the engine needs to know of the statement that is about to run.
struct StatementSetup {
  Settings settings;
  // The changes to settings, extensions and secrets that every segment must have made.
  // The list only grows over a connection's life. It is never shown, as it may hold secrets.
  std::vector<SessionChange> session_statements;
  // Preparing the statement then fills the profile's stages and planned motions, and runs nothing.
  bool explain_only = false;
  // The statement is a query whose rows the segments write to files. It yields no rows itself.
  std::optional<WriteRequest> write;
  LayoutLookup layout_of;
  TableNameLookup table_of;
};

struct StatementOutcome {
  Profile profile;                   // all but `seconds`, which the caller times
  std::vector<WrittenFile> written;  // synced to disk
};

struct StageProgress {
  int stage = 0;  // 0 when none is running
  std::string description;
  double done = 0;
};

class Engine {
 public:
  // `transports` are the segments that live in this process, segment 0 first.
  // `threads` is per segment; 0 shares the machine's cores. Segments start when first needed.
  Engine(std::vector<std::unique_ptr<Transport>> transports, int threads);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  Engine(Engine&&) = delete;
  Engine& operator=(Engine&&) = delete;
  ~Engine();

  // Hooks the optimizer of the coordinator's database, which must not outlive the engine. Open the database with
  // open_duckdb(): its guards finish the plan.
  void install(duckdb::DBConfig& config);

  // Between these two calls, plans are distributed. Outside them the database is a plain DuckDB.
  void begin_statement(StatementSetup setup);
  // Frees what the statement held on every segment. Call it after a failure too.
  StatementOutcome end_statement() noexcept;

  // Any thread. The running statement throws duckdb::InterruptException.
  void interrupt();
  [[nodiscard]] StageProgress progress() const;
  [[nodiscard]] int segment_count() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Serves as a segment other than 0 until the coordinator's engine is destroyed.
// Throws if the cluster fails first.
void serve_segment(std::unique_ptr<Transport> transport, int threads);

}  // namespace merganser
