// A segment's own DuckDB. All queries share its threads and its memory, and each has a connection to itself.
#pragma once

#include <list>
#include <mutex>
#include <span>
#include <string>

#include "base/scratch_folder.h"
#include "duckdb/main/connection.hpp"
#include "duckdb/main/database.hpp"
#include "exec/hold/memory.h"
#include "merganser/resources.h"
#include "protocol/session_change.h"

namespace merganser {

// As in DuckDB, a fifth is left for what is not counted.
[[nodiscard]] inline std::uint64_t default_memory_limit(const MachineShare& resources) {
  return resources.memory_bytes * 8 / 10;
}

// A connection that has one session's own settings.
struct SessionConnection {
  explicit SessionConnection(duckdb::DuckDB& database) : connection(database) {}

  duckdb::Connection connection;
  std::vector<SettingChange> settings;
};

// Throws the statement's error.
duckdb::unique_ptr<duckdb::MaterializedQueryResult> run_sql(duckdb::Connection& connection, const std::string& sql);

// Any thread may call any member.
class SegmentDatabase {
 public:
  // With 0 threads, the database has one for each of the segment's cores.
  SegmentDatabase(int threads, const MachineShare& resources);

  // Makes those of the shared changes, counted from number `first`, that the database has not made yet.
  // No cancel can stop that halfway, so all segments end up with the same settings.
  void catch_up(std::uint64_t first, std::span<const SessionChange> changes);
  [[nodiscard]] std::uint64_t changes_made();

  [[nodiscard]] std::unique_ptr<SessionConnection> connect(const std::vector<SettingChange>& settings);
  // Keeps the connection for a later query with the same settings.
  void give_back(std::unique_ptr<SessionConnection> connection);

  [[nodiscard]] duckdb::DatabaseInstance& instance() const { return *database_.instance; }
  [[nodiscard]] SegmentMemory& memory() { return memory_; }

 private:
  void change_setting(const SettingChange& change);
  void make_spill_folder(const Path& parent);

  // RESET returns to these two.
  int default_threads_;
  std::uint64_t default_memory_limit_;

  std::list<ScratchFolder> spill_folders_;
  duckdb::DuckDB database_;
  SegmentMemory memory_;

  std::mutex changes_mutex_;  // guards the next two
  duckdb::Connection changes_connection_;
  std::uint64_t changes_made_ = 0;

  std::mutex idle_mutex_;  // guards idle_connections_
  std::vector<std::unique_ptr<SessionConnection>> idle_connections_;
};

}  // namespace merganser
