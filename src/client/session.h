// One session's DuckDB on the coordinator, the engine behind it, and the life of a statement on the two.
#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/attempt.h"
#include "base/scratch_folder.h"
#include "catalog/folder_catalog.h"
#include "catalog/remote_folder.h"
#include "client/parameters/statement_parameters.h"
#include "client/session_group.h"
#include "client/settings/session_journal.h"
#include "duck/plan_edit_hook.h"
#include "duck/readers/file_guard.h"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/connection.hpp"
#include "duckdb/main/database.hpp"
#include "merganser/connection.h"
#include "merganser/server.h"

namespace merganser {

class ArrowFrames;

using Statement = duckdb::unique_ptr<duckdb::SQLStatement>;
using Rows = duckdb::unique_ptr<duckdb::QueryResult>;

// What a session of the server has that others lack.
struct Serving {
  Role role = Role::kReader;
  std::vector<Path> hidden_files{};  // only an admin may read these
};

// A user's statement lasts from begin_statement() to end_statement(), which for a query is after its last
// row. Within it, DuckDB statements run on the engine one after another: PIVOT, for one, makes two.
// Errors are DuckDB's exceptions or the public classes. Only check_segments(), interrupt() and progress() are for any
// thread.
class Session {
 public:
  Session(std::shared_ptr<SessionGroup> group, std::optional<Serving> serving);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  Session(Session&&) = delete;
  Session& operator=(Session&&) = delete;
  ~Session();

  // Applies to the next statement only.
  void set_next_attempt(Attempt attempt) { next_attempt_ = std::move(attempt); }
  // Makes a scratch folder for the open statement's files. It is removed even if a lost segment takes the session
  // along.
  [[nodiscard]] std::unique_ptr<ScratchFolder> make_scratch_folder(const Path& parent);

  // Ends the statement before, if it is still open.
  void begin_statement();
  // Cancels whatever still runs, and records the profile. Does nothing if no statement is open.
  void end_statement() noexcept;
  // A number that tells statements apart. It is 0 while none is open.
  [[nodiscard]] std::uint64_t open_statement() const { return statement_is_open_ ? statement_count_ : 0; }

  // Leaves a query running on the engine, for fetch(). Other statements run to their end.
  [[nodiscard]] Rows run(Statement statement);
  // Returns null after the last chunk.
  [[nodiscard]] duckdb::unique_ptr<duckdb::DataChunk> fetch(duckdb::QueryResult& rows);
  // Has the segments write the rows of `query`.
  [[nodiscard]] std::vector<WrittenFile> write(Statement query, const WriteRequest& request, const PlanEdit& edit = {});
  // Runs a query to its end, and keeps its rows.
  [[nodiscard]] Rows collect(Statement query, const PlanEdit& edit = {});
  // The statement's own work is done. From here on, each query only adds one stage of this purpose to its profile.
  void follow_up(std::string purpose);
  // Puts the statement's stages in the profile, and runs nothing.
  void plan(Statement statement, const std::optional<WriteRequest>& request, const PlanEdit& edit = {});
  // Runs the statement to its end, on the coordinator alone.
  [[nodiscard]] Rows run_locally(Statement statement);
  // The names and types of a query's columns.
  [[nodiscard]] duckdb::child_list_t<duckdb::LogicalType> describe(const duckdb::SQLStatement& query);
  // The open statement's text, for its profile. It must hold no secret.
  void set_sql(std::string sql) { sql_ = std::move(sql); }
  [[nodiscard]] const StatementParameters& parameters() const { return parameters_; }
  void set_parameters(StatementParameters parameters) { parameters_ = std::move(parameters); }
  // The profile of the open statement so far.
  [[nodiscard]] const Profile& profile();

  [[nodiscard]] const Settings& settings() const { return settings_; }
  void reload_settings();
  // The segments apply this setting to every later statement of this session.
  void keep_for_segments(const SettingChange& change);
  // Every segment makes this change to its whole database before its next stage.
  void tell_segments(SessionChange change) { engine_.share_change(std::move(change)); }
  [[nodiscard]] const std::shared_ptr<SessionGroup>& group() const { return group_; }
  // How many of the group's shared changes this session has made.
  [[nodiscard]] std::size_t& shared_changes_made() { return shared_changes_made_; }
  [[nodiscard]] SessionJournal& journal() { return journal_; }
  // Makes a private folder in `parent`, or in the system's temporary folder. Returns nothing if that fails.
  [[nodiscard]] std::optional<Path> make_spill_folder(const std::optional<Path>& parent);
  [[nodiscard]] ArrowFrames& frames() const { return *frames_; }

  [[nodiscard]] Role role() const { return serving_ ? serving_->role : Role::kAdmin; }
  // From now on, a session that is not an admin's reaches only what its role allows. That is lifted while the session
  // repeats what an admin has done.
  void confine();
  void lift_confinement();

  // After fork() the child has none of our threads, and the files are still the parent's. It must not use or destroy
  // the session.
  [[nodiscard]] bool is_inherited() const { return getpid() != process_; }
  void throw_if_inherited() const;

  void check_segments() const { engine_.check_segments(); }
  void interrupt();
  void clear_interrupt() { interrupted_ = false; }
  [[nodiscard]] bool is_interrupted() const { return interrupted_; }
  void throw_if_interrupted() const;
  [[nodiscard]] StageProgress progress() const { return engine_.progress(); }

  [[nodiscard]] int thread_count() const;
  [[nodiscard]] int segment_count() const { return engine_.segment_count(); }
  [[nodiscard]] bool is_in_transaction() const { return !context().transaction.IsAutoCommit(); }
  [[nodiscard]] duckdb::Connection& connection() { return connection_; }
  [[nodiscard]] duckdb::ClientContext& context() const { return *connection_.context; }
  // The data folder is one of these two, or neither.
  [[nodiscard]] RemoteFolder* remote_folder() const { return remote_folder_.get(); }
  [[nodiscard]] FolderCatalog* folder() const { return folder_.get(); }
  [[nodiscard]] std::shared_ptr<const Profile> last_profile() const { return last_profile_; }
  void set_last_profile(std::shared_ptr<const Profile> profile) { last_profile_ = std::move(profile); }

 private:
  [[nodiscard]] duckdb::DuckDB open_database();
  [[nodiscard]] bool keeps_stages() const { return !attempt_.key.empty() && !settings_.exchange_directory.empty(); }
  StatementFolder& statement_folder();
  void close_statement_folder() noexcept;
  void start_engine(const std::optional<WriteRequest>& request, bool explain_only);
  std::vector<WrittenFile> stop_engine() noexcept;
  [[nodiscard]] Rows execute(Statement statement, bool stream, const PlanEdit& edit = {});
  void throw_if_stream_failed(const duckdb::QueryResult& rows) const;

  pid_t process_ = getpid();
  std::shared_ptr<SessionGroup> group_;
  std::optional<Serving> serving_;
  // The database must go before these three.
  FileGuard file_guard_;
  Engine engine_;
  std::list<ScratchFolder> spill_folders_;
  duckdb::DuckDB database_;
  duckdb::Connection connection_;
  ArrowFrames* frames_;
  std::unique_ptr<FolderCatalog> folder_;
  std::unique_ptr<RemoteFolder> remote_folder_;

  Settings settings_;
  std::vector<SettingChange> own_settings_;
  std::size_t shared_changes_made_ = 0;
  SessionJournal journal_;
  // DuckDB and the engine forget an interrupt that comes before they start, so we keep it too.
  std::atomic<bool> interrupted_ = false;

  Attempt next_attempt_;
  Attempt attempt_;
  std::unique_ptr<StatementFolder> statement_folder_;

  std::uint64_t statement_count_ = 0;
  bool statement_is_open_ = false;
  bool engine_is_running_ = false;
  bool query_is_running_ = false;
  std::shared_ptr<const duckdb::ErrorData> task_error_;  // of the latest streaming query
  StatementParameters parameters_;
  std::string sql_;
  std::string follow_up_purpose_;
  std::chrono::steady_clock::time_point start_time_;
  std::shared_ptr<Profile> profile_;
  std::shared_ptr<const Profile> last_profile_;
};

}  // namespace merganser
