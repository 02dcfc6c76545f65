#include "duck/database.h"

#include <cstdlib>

#include "duck/constraint_failure.h"
#include "duck/guards/guards.h"
#include "duck/readers/file_list_reader.h"
#include "duck/readers/object_store.h"
#include "duck/readers/parquet_reader.h"
#include "duck/sql_text.h"
#include "duckdb/common/string_util.hpp"
#include "duckdb/main/config.hpp"
#include "duckdb/main/connection.hpp"

namespace merganser {
namespace {

void run_at_start(duckdb::Connection& connection, const std::string& sql) {
  const auto result = connection.Query(sql);
  if (result->HasError()) {
    result->ThrowError("Cannot load what MERGANSER_EXTENSIONS names: ");
  }
}

duckdb::DuckDB open_with_trusted_extensions(duckdb::DBConfig& config) {
  const char* paths = std::getenv("MERGANSER_EXTENSIONS");
  config.SetOptionByName("allow_unsigned_extensions", duckdb::Value::BOOLEAN(paths != nullptr));
  duckdb::DuckDB database(nullptr, &config);
  // The extensions of lake formats copy the Parquet reader as they load.
  install_file_list_reader(*database.instance);
  install_parquet_reader(*database.instance);
  if (paths == nullptr) {
    return database;
  }
  duckdb::Connection connection(database);
  for (const std::string& path : duckdb::StringUtil::Split(paths, ':')) {
    if (!path.empty()) {
      run_at_start(connection, "LOAD " + quote_string(path));
    }
  }
  // DuckDB lets nobody turn it on again.
  run_at_start(connection, "SET allow_unsigned_extensions = false");
  return database;
}

}  // namespace

duckdb::DuckDB open_duckdb(duckdb::DBConfig& config, WriteCheck check, const FileGuard* guard) {
  config.file_system = guard != nullptr ? make_guarded_file_system(make_local_file_system(check), *guard)
                                        : duckdb::make_uniq<PatientFiles>(make_local_file_system(check));
  add_retries(config);
  config.SetOptionByName("autoload_known_extensions", duckdb::Value::BOOLEAN(true));
  config.SetOptionByName("autoinstall_known_extensions", duckdb::Value::BOOLEAN(false));
  duckdb::DuckDB database = open_with_trusted_extensions(config);
  install_guards(*database.instance);
  register_constraint_failure(*database.instance);
  return database;
}

}  // namespace merganser
