// Two faults of the Iceberg extension. It skips files by a filter such as `id % 7 = 0` as if that were `id = 0`. And it
// reads a manifest into a chunk that it never resets, which crashes from the 2,049th file on.
#include "duck/guards/guard_list.h"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/extension_callback.hpp"

namespace merganser {
namespace {

// Every database loads the same library, so one copy of the original serves them all.
std::atomic<duckdb::table_function_t> read_avro_rows{nullptr};

void reset_and_read_avro(duckdb::ClientContext& client, duckdb::TableFunctionInput& input, duckdb::DataChunk& rows) {
  rows.Reset();
  read_avro_rows.load()(client, input, rows);
}

void guard_extension(duckdb::DatabaseInstance& database, const std::string& name) {
  duckdb::ExtensionLoader catalog(database, "merganser");
  if (name == "iceberg") {
    for (duckdb::TableFunction& function : catalog.GetTableFunction("iceberg_scan").functions.functions) {
      function.pushdown_expression = nullptr;
    }
  } else if (name == "avro") {
    for (duckdb::TableFunction& function : catalog.GetTableFunction("read_avro").functions.functions) {
      read_avro_rows = std::exchange(function.function, reset_and_read_avro);
    }
  }
}

struct GuardOnLoad : duckdb::ExtensionCallback {
  void OnExtensionLoaded(duckdb::DatabaseInstance& database, const std::string& name) override {
    guard_extension(database, name);
  }
};

}  // namespace

void guard_lake_extensions(duckdb::ExtensionLoader& catalog) {
  duckdb::DatabaseInstance& database = catalog.GetDatabaseInstance();
  duckdb::ExtensionCallback::Register(database.config, duckdb::make_shared_ptr<GuardOnLoad>());
  for (const char* name : {"avro", "iceberg"}) {
    if (database.ExtensionIsLoaded(name)) {
      guard_extension(database, name);
    }
  }
}

}  // namespace merganser
