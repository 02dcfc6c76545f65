// A segment's own DuckDB, with the session's settings.
#pragma once

#include <list>
#include <span>
#include <string>

#include "duckdb/main/connection.hpp"
#include "duckdb/main/database.hpp"
#include "hold/memory.h"
#include "tables/scratch_folder.h"

namespace merganser {

class SegmentDatabase {
 public:
  // With 0 threads it takes its share of the machine's cores, as it does of its memory.
  SegmentDatabase(int threads, int segments_on_machine);

  // Runs those of the session's statements, from number `first`, that it has not run yet.
  void catch_up(std::uint64_t first, std::span<const std::string> statements);
  [[nodiscard]] std::uint64_t statements_run() const { return statements_run_; }
  // Throws the statement's error.
  duckdb::unique_ptr<duckdb::MaterializedQueryResult> run(const std::string& sql);

  [[nodiscard]] duckdb::Connection& connection() { return connection_; }
  [[nodiscard]] duckdb::ClientContext& client() const { return *client_; }
  [[nodiscard]] MemoryBudget& memory() { return memory_; }

 private:
  void take_share_of_machine(bool memory, bool threads);
  void make_spill_folder(const Path& parent);

  int threads_;
  int segments_on_machine_;
  std::list<ScratchFolder> spill_folders_;
  duckdb::DuckDB database_;
  duckdb::Connection connection_;
  duckdb::ClientContext* client_ = connection_.context.get();
  MemoryBudget memory_;
  std::uint64_t machine_memory_;
  std::uint64_t statements_run_ = 0;
};

}  // namespace merganser
