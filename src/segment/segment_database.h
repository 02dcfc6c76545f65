// A segment's own DuckDB, with the session's settings.
#pragma once

#include <list>
#include <span>
#include <string>

#include "duckdb/main/connection.hpp"
#include "duckdb/main/database.hpp"
#include "exec/hold/memory.h"
#include "merganser/resources.h"
#include "protocol/session_change.h"
#include "base/scratch_folder.h"

namespace merganser {

// As in DuckDB, a fifth is left for what is not counted.
[[nodiscard]] inline std::uint64_t default_memory_limit(const MachineShare& resources) {
  return resources.memory_bytes * 8 / 10;
}

class SegmentDatabase {
 public:
  // With 0 threads it has one for each of its cores.
  SegmentDatabase(int threads, const MachineShare& resources);

  // Runs those of the session's statements, from number `first`, that it has not run yet.
  void catch_up(std::uint64_t first, std::span<const SessionChange> statements);
  [[nodiscard]] std::uint64_t statements_run() const { return statements_run_; }
  // Throws the statement's error.
  duckdb::unique_ptr<duckdb::MaterializedQueryResult> run(const std::string& sql);

  [[nodiscard]] duckdb::Connection& connection() { return connection_; }
  [[nodiscard]] duckdb::ClientContext& client() const { return *client_; }
  [[nodiscard]] MemoryBudget& memory() { return memory_; }

 private:
  void change_setting(const SettingChange& change);
  void make_spill_folder(const Path& parent);

  // The defaults, to which RESET returns.
  int threads_;
  std::uint64_t memory_limit_;

  std::list<ScratchFolder> spill_folders_;
  duckdb::DuckDB database_;
  duckdb::Connection connection_;
  duckdb::ClientContext* client_ = connection_.context.get();
  MemoryBudget memory_;
  std::uint64_t statements_run_ = 0;
};

}  // namespace merganser
