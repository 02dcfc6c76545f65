#include "segment/segment_database.h"

#include <filesystem>

#include "duck/database.h"
#include "duckdb/main/config.hpp"
#include "duckdb/parallel/task_scheduler.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "plan/step.h"

namespace merganser {
namespace {

duckdb::DuckDB open_database() {
  duckdb::DBConfig config;
  config.options.maximum_threads = 1;
  LogicalStep::register_with(config);
  return open_duckdb(config);
}

Path system_temp_folder() {
  std::error_code missing;
  const Path folder = std::filesystem::temp_directory_path(missing);
  return missing ? "/tmp" : folder;
}

bool resets(std::string_view statement, std::initializer_list<std::string_view> names) {
  return statement.starts_with("RESET") &&
         std::ranges::any_of(names, [&](std::string_view name) { return statement.find(name) != std::string::npos; });
}

}  // namespace

SegmentDatabase::SegmentDatabase(int threads, int segments_on_machine)
    : threads_(threads),
      segments_on_machine_(segments_on_machine),
      database_(open_database()),
      connection_(database_),
      memory_(*database_.instance),
      machine_memory_(memory_.limit()) {
  // DuckDB's ASOF join for few rows would be chosen by the rows of all segments.
  run("SET asof_loop_join_threshold = 0; SET GLOBAL parquet_metadata_cache = true");
  take_share_of_machine(true, true);
  make_spill_folder(system_temp_folder());
}

// DuckDB's own defaults respect cgroups.
void SegmentDatabase::take_share_of_machine(bool memory, bool threads) {
  if (memory) run("SET memory_limit = '" + std::to_string(machine_memory_ / segments_on_machine_) + "B'");
  if (!threads) return;
  const idx_t cores = duckdb::DBConfig::GetSystemMaxThreads(duckdb::FileSystem::GetFileSystem(*database_.instance));
  run("SET threads = " + std::to_string(threads_ > 0 ? threads_ : std::max<idx_t>(cores / segments_on_machine_, 1)));
}

// DuckDB's spill files can be read by anyone, and two databases would give theirs the same names.
void SegmentDatabase::make_spill_folder(const Path& parent) {
  Path folder = parent;
  try {
    std::filesystem::create_directories(parent);
    folder = spill_folders_.emplace_back(std::filesystem::absolute(parent), std::filesystem::perms::owner_all).path();
  } catch (const std::runtime_error&) {  // Only a query that spills has to fail, and it names the cause.
  }
  database_.instance->GetBufferManager().SetTemporaryDirectory(folder.string());
}

void SegmentDatabase::catch_up(std::uint64_t first, std::span<const std::string> statements) {
  if (first > statements_run_) throw duckdb::InternalException("A segment missed a statement of the session");
  while (statements_run_ - first < statements.size()) {
    // One that fails is reported once, and does not stop every later query.
    const std::string& statement = statements[statements_run_++ - first];
    const std::string spill_folder = memory_.spill_folder();
    run(statement);
    take_share_of_machine(resets(statement, {"memory_limit", "max_memory"}), resets(statement, {"threads"}));
    if (resets(statement, {"temp_directory"})) {
      make_spill_folder(system_temp_folder());
    } else if (const std::string chosen = memory_.spill_folder(); chosen != spill_folder && !chosen.empty()) {
      make_spill_folder(chosen);
    }
  }
}

duckdb::unique_ptr<duckdb::MaterializedQueryResult> SegmentDatabase::run(const std::string& sql) {
  auto result = connection_.Query(sql);
  if (result->HasError()) result->ThrowError();
  return result;
}

}  // namespace merganser
