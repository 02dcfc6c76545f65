#include "segment/segment_database.h"

#include <filesystem>

#include "duck/database.h"
#include "duck/setting_change.h"
#include "duckdb/main/config.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "segment/file_writer.h"
#include "stage/step.h"

namespace merganser {
namespace {

constexpr std::size_t kMostIdleConnections = 16;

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

void set_on(duckdb::Connection& connection, const SettingChange& change) {
  const auto result = connection.Query(statement_for(change, *connection.context));
  if (result->HasError()) {
    result->ThrowError();
  }
}

}  // namespace

duckdb::unique_ptr<duckdb::MaterializedQueryResult> run_sql(duckdb::Connection& connection, const std::string& sql) {
  auto result = connection.Query(sql);
  if (result->HasError()) {
    result->ThrowError();
  }
  return result;
}

SegmentDatabase::SegmentDatabase(int threads, const MachineShare& resources)
    : default_threads_(threads > 0 ? threads : resources.cores),
      default_memory_limit_(default_memory_limit(resources)),
      database_(open_database()),
      memory_(*database_.instance),
      changes_connection_(database_) {
  register_file_writer(instance());
  run_sql(changes_connection_, "SET GLOBAL parquet_metadata_cache = true");
  for (const char* name : {kMemorySetting, kThreadsSetting, kSpillSetting}) {
    change_setting({.name = name});
  }
}

std::unique_ptr<SessionConnection> SegmentDatabase::connect(const std::vector<SettingChange>& settings) {
  {
    const std::scoped_lock lock(idle_mutex_);
    const auto found = std::ranges::find(idle_connections_, settings, &SessionConnection::settings);
    if (found != idle_connections_.end()) {
      std::unique_ptr<SessionConnection> idle = std::move(*found);
      idle_connections_.erase(found);
      return idle;
    }
  }
  auto made = std::make_unique<SessionConnection>(database_);
  // DuckDB's ASOF join for few rows would be chosen by the rows of all segments.
  run_sql(made->connection, "SET asof_loop_join_threshold = 0");
  for (const SettingChange& change : settings) {
    set_on(made->connection, change);
  }
  made->settings = settings;
  return made;
}

void SegmentDatabase::give_back(std::unique_ptr<SessionConnection> connection) {
  const std::scoped_lock lock(idle_mutex_);
  if (idle_connections_.size() == kMostIdleConnections) {
    idle_connections_.erase(idle_connections_.begin());
  }
  idle_connections_.push_back(std::move(connection));
}

void SegmentDatabase::change_setting(const SettingChange& change) {
  if (change.name == kSpillSetting) {
    make_spill_folder(change.value
                          ? Path(deserialized<duckdb::Value>(*change.value, *changes_connection_.context).ToString())
                          : system_temp_folder());
  } else if (change.name == kMemorySetting && !change.value) {
    set_on(changes_connection_,
           setting_change(kMemorySetting, duckdb::Value(std::to_string(default_memory_limit_) + "B")));
  } else if (change.name == kThreadsSetting && !change.value) {
    set_on(changes_connection_, setting_change(kThreadsSetting, duckdb::Value::BIGINT(default_threads_)));
  } else {
    set_on(changes_connection_, change);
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

std::uint64_t SegmentDatabase::changes_made() {
  const std::scoped_lock lock(changes_mutex_);
  return changes_made_;
}

void SegmentDatabase::catch_up(std::uint64_t first, std::span<const SessionChange> changes) {
  const std::scoped_lock lock(changes_mutex_);
  if (first > changes_made_) {
    throw duckdb::InternalException("A segment missed a change to the settings");
  }
  while (changes_made_ - first < changes.size()) {
    // A change that fails counts as made. It is then reported once, and does not stop every later query.
    const SessionChange& change = changes[changes_made_++ - first];
    if (const auto* setting = std::get_if<SettingChange>(&change)) {
      change_setting(*setting);
    } else {
      run_sql(changes_connection_, std::get<std::string>(change));
    }
  }
}

}  // namespace merganser
