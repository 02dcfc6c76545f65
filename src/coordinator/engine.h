// Runs the distributable parts of one session's statements on the segments. Several engines may share the segments.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "protocol/session_change.h"
#include "protocol/table_layout.h"
#include "stage/settings.h"
#include "transport/transport.h"

namespace duckdb {
struct DBConfig;
}

namespace merganser {

class SegmentSet;
class StatementFolder;

// What the engine needs to know of the statement that is about to run.
struct StatementSetup {
  // Other connections to the session's database, such as an extension's to its catalog, are left to DuckDB.
  const duckdb::ClientContext* client = nullptr;
  Settings settings;
  // DuckDB's settings that hold for this session alone. The segments apply them to this statement.
  std::vector<SettingChange> own_settings;
  // Preparing the statement then fills the profile's stages and planned motions, and runs nothing.
  bool explain_only = false;
  // The statement is a query whose rows the segments write to files. It yields no rows itself.
  std::optional<WriteRequest> write;
  LayoutLookup layout_of;
  TableNameLookup table_of;
  bool is_repeat = false;  // an earlier attempt at the statement lost a segment
  // Set if the statement's stages are to be kept in exchange_directory.
  std::function<StatementFolder&()> open_folder{};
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
  // Starts a set of segments. `transports` are those that live in this process, with segment 0's first.
  // `threads` is for each segment, and 0 shares the machine's cores.
  [[nodiscard]] static std::shared_ptr<SegmentSet> start_segments(std::vector<std::unique_ptr<Transport>> transports,
                                                                  int threads);

  // A server has many sessions, so theirs leave all the work that they can to the segments' threads and memory.
  Engine(std::shared_ptr<SegmentSet> segments, bool is_served);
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

  // Every segment makes this change to its whole database before its next stage, for whichever session that is.
  // The change is never shown, as it may hold a secret.
  void share_change(SessionChange change);

  // Throws if a segment has been lost.
  void check_segments() const;
  [[nodiscard]] bool has_lost_segment() const;

  // Any thread may call these three. After interrupt(), the running statement throws duckdb::InterruptException.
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
