#include "segment/segment_database.h"

#include <filesystem>

#include "duck/database.h"
#include "duckdb/main/config.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "stage/step.h"
#include "duck/setting_change.h"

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

}  // namespace

SegmentDatabase::SegmentDatabase(int threads, const MachineShare& resources)
    : threads_(threads > 0 ? threads : resources.cores),
      memory_limit_(default_memory_limit(resources)),
      database_(open_database()),
      connection_(database_),
      memory_(*database_.instance) {
  // DuckDB's ASOF join for few rows would be chosen by the rows of all segments.
  run("SET asof_loop_join_threshold = 0; SET GLOBAL parquet_metadata_cache = true");
  for (const char* name : {kMemorySetting, kThreadsSetting, kSpillSetting}) change_setting({.name = name});
}

void SegmentDatabase::change_setting(const SettingChange& change) {
  const auto apply = [this](const SettingChange& plain) {
    const auto result = connection_.Query(statement_for(plain, client()));
    if (result->HasError()) result->ThrowError();
  };
  if (change.name == kSpillSetting) {
    make_spill_folder(change.value ? Path(deserialized<duckdb::Value>(*change.value, client()).ToString())
                                   : system_temp_folder());
  } else if (change.name == kMemorySetting && !change.value) {
    apply(setting_change(kMemorySetting, duckdb::Value(std::to_string(memory_limit_) + "B")));
  } else if (change.name == kThreadsSetting && !change.value) {
    apply(setting_change(kThreadsSetting, duckdb::Value::BIGINT(threads_)));
  } else {
    apply(change);
  }
}

// DuckDB's spill files can be read by anyone, and two databases would give theirs the same names.
void SegmentDatabase::make_spill_folder(const Path& parent) {
  Path folder = parent;
  try {
    if (!parent.empty()) {
      std::filesystem::create_directories(parent);
      folder = spill_folders_.emplace_back(std::filesystem::absolute(parent), std::filesystem::perms::owner_all).path();
    }
  } catch (const std::runtime_error&) {  // Only a query that spills has to fail, and it names the cause.
  }
  database_.instance->GetBufferManager().SetTemporaryDirectory(folder.string());
  database_.instance->config.options.temporary_directory = folder.string();
  database_.instance->config.options.use_temporary_directory = !folder.empty();
}

void SegmentDatabase::catch_up(std::uint64_t first, std::span<const SessionChange> statements) {
  if (first > statements_run_) throw duckdb::InternalException("A segment missed a statement of the session");
  while (statements_run_ - first < statements.size()) {
    // One that fails is reported once, and does not stop every later query.
    const SessionChange& statement = statements[statements_run_++ - first];
    if (const auto* change = std::get_if<SettingChange>(&statement)) {
      change_setting(*change);
    } else {
      run(std::get<std::string>(statement));
    }
  }
}

duckdb::unique_ptr<duckdb::MaterializedQueryResult> SegmentDatabase::run(const std::string& sql) {
  auto result = connection_.Query(sql);
  if (result->HasError()) result->ThrowError();
  return result;
}

}  // namespace merganser
