// Three faults of the Iceberg extension. It skips files by a filter such as `id % 7 = 0` as if that were `id = 0`. It
// reads a manifest into a chunk that it never resets, which crashes from the 2,049th file on. And it throws the error
// of a damaged manifest again from a destructor, which ends the process.
#include "duck/guards/lake_extensions.h"

#include "duck/guards/guard_list.h"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/extension_callback.hpp"

namespace merganser {
namespace {

struct ManifestFailure : duckdb::ClientContextState {
  static duckdb::shared_ptr<ManifestFailure> of(duckdb::ClientContext& client) {
    return client.registered_state->GetOrCreate<ManifestFailure>("merganser_manifest_failure");
  }

  std::mutex mutex;
  std::exception_ptr error;
};

// The extension takes a manifest that fails for one that has ended. So the statement is interrupted, and cannot
// succeed.
void read_or_note_failure(duckdb::ClientContext& client, const duckdb::FunctionData& bound,
                          const std::function<void()>& read) {
  try {
    read();
  } catch (const std::exception& exception) {
    const auto is_of_manifests = [](const auto& column) { return column.second.name == "manifest_file_path"; };
    if (std::ranges::none_of(bound.Cast<duckdb::MultiFileBindData>().virtual_columns, is_of_manifests)) {
      throw;
    }
    const auto failure = ManifestFailure::of(client);
    const std::scoped_lock lock(failure->mutex);
    failure->error = failure->error
                         ? failure->error
                         : std::make_exception_ptr(duckdb::IOException("Cannot read an Iceberg manifest: %s",
                                                                       duckdb::ErrorData(exception).RawMessage()));
    client.Interrupt();
  }
}

// Every database loads the same library, so one copy of each original serves them all.
std::atomic<duckdb::table_function_init_local_t> start_avro_thread{nullptr};
std::atomic<duckdb::table_function_t> read_avro_rows{nullptr};

duckdb::unique_ptr<duckdb::LocalTableFunctionState> start_guarded_avro_thread(
    duckdb::ExecutionContext& context, duckdb::TableFunctionInitInput& input,
    duckdb::GlobalTableFunctionState* shared) {
  duckdb::unique_ptr<duckdb::LocalTableFunctionState> state;
  read_or_note_failure(context.client, *input.bind_data,
                       [&] { state = start_avro_thread.load()(context, input, shared); });
  return state;
}

void reset_and_read_avro(duckdb::ClientContext& client, duckdb::TableFunctionInput& input, duckdb::DataChunk& rows) {
  rows.Reset();
  read_or_note_failure(client, *input.bind_data, [&] { read_avro_rows.load()(client, input, rows); });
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
      start_avro_thread = std::exchange(function.init_local, start_guarded_avro_thread);
    }
  }
}

struct GuardOnLoad : duckdb::ExtensionCallback {
  void OnExtensionLoaded(duckdb::DatabaseInstance& database, const std::string& name) override {
    guard_extension(database, name);
  }
};

}  // namespace

void throw_if_manifest_failed(duckdb::ClientContext& client) {
  const auto failure = ManifestFailure::of(client);
  const std::scoped_lock lock(failure->mutex);
  if (failure->error) {
    std::rethrow_exception(std::exchange(failure->error, nullptr));
  }
}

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
