#include "segment/file_writer.h"

#include <format>

#include "duck/sql_text.h"
#include "duckdb/main/client_context_state.hpp"
#include "duckdb/main/extension/extension_loader.hpp"

namespace merganser {
namespace {

constexpr const char* kFunctionName = "merganser_rows_to_write";

// What the table function reads, for one COPY.
struct RowsToWrite : duckdb::ClientContextState {
  static RowsToWrite& of(duckdb::ClientContext& client) {
    return *client.registered_state->Get<RowsToWrite>(kFunctionName);
  }

  HoldScan* scan = nullptr;
  Types types;
  std::vector<std::string> names;
};

struct SharedState : duckdb::GlobalTableFunctionState {
  [[nodiscard]] idx_t MaxThreads() const override { return MAX_THREADS; }
};

struct OwnState : duckdb::LocalTableFunctionState {
  HoldScan::Cursor cursor;
};

duckdb::TableFunction rows_function() {
  duckdb::TableFunction function(kFunctionName, {},
                                 [](duckdb::ClientContext& client, duckdb::TableFunctionInput& input, DataChunk& out) {
                                   RowsToWrite::of(client).scan->next(input.local_state->Cast<OwnState>().cursor, out);
                                 });
  function.bind = [](duckdb::ClientContext& client, duckdb::TableFunctionBindInput&, Types& types,
                     duckdb::vector<std::string>& names) -> duckdb::unique_ptr<duckdb::FunctionData> {
    types = RowsToWrite::of(client).types;
    names.assign(RowsToWrite::of(client).names.begin(), RowsToWrite::of(client).names.end());
    return duckdb::make_uniq<duckdb::TableFunctionData>();
  };
  function.init_global = [](duckdb::ClientContext&, duckdb::TableFunctionInitInput&) {
    return duckdb::make_uniq_base<duckdb::GlobalTableFunctionState, SharedState>();
  };
  function.init_local = [](duckdb::ExecutionContext&, duckdb::TableFunctionInitInput&,
                           duckdb::GlobalTableFunctionState*) {
    return duckdb::make_uniq_base<duckdb::LocalTableFunctionState, OwnState>();
  };
  function.get_partition_data = [](duckdb::ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<OwnState>().cursor.sequence());
  };
  return function;
}

RowsToWrite& register_once(duckdb::ClientContext& client) {
  if (!client.registered_state->Get<RowsToWrite>(kFunctionName)) {
    duckdb::ExtensionLoader(*client.db, "merganser").RegisterFunction(rows_function());
  }
  return *client.registered_state->GetOrCreate<RowsToWrite>(kFunctionName);
}

void sync_file(duckdb::ClientContext& client, const std::string& path) {
  if (duckdb::FileSystem::IsRemoteFile(path)) return;
  duckdb::FileSystem::GetFileSystem(client).OpenFile(path, duckdb::FileFlags::FILE_FLAGS_READ)->Sync();
}

// The reads of this segment, each with its file's number.
std::vector<std::pair<std::uint32_t, HoldRead>> files_of(const Exchange& exchange, HoldId hold, bool by_bucket) {
  if (!by_bucket) return {{exchange.segment(), HoldRead{.hold = hold, .routes = {Route{}}, .ordered = true}}};
  constexpr std::uint32_t kFine = adapt::kBuckets / kTableBuckets;
  const BucketRange own = adapt::buckets_of(exchange.segment(), exchange.segment_count(), kTableBuckets);
  std::vector<std::pair<std::uint32_t, HoldRead>> files;
  for (std::uint32_t bucket = own.begin; bucket < own.end; bucket += kFine) {
    const Route route{.motion = Motion::kRedistribute, .buckets = {.begin = bucket, .end = bucket + kFine}};
    files.emplace_back(bucket / kFine, HoldRead{.hold = hold, .routes = {route}, .bucket_count = kTableBuckets});
  }
  return files;
}

}  // namespace

std::vector<WrittenFile> write_files(const SegmentParts& segment, const WriteFiles& command) {
  const auto request = wire::decode<WriteRequest>(command.request);
  RowsToWrite& rows = register_once(segment.database.client());
  rows.types = segment.exchange.hold(command.hold)->types();
  rows.names = request.column_names;

  std::vector<WrittenFile> written;
  for (auto& [number, read] : files_of(segment.exchange, command.hold, !request.key_columns.empty())) {
    segment.cancellation.check();
    HoldScan scan(segment.exchange, {.read = std::move(read)});
    if (!scan.has_rows() && !(command.hold_is_empty && number == 0)) continue;
    rows.scan = &scan;
    const std::string name = std::format("{}{}{}", request.prefix, number, request.extension);
    const std::string path = request.folder + "/" + name;
    const std::string options = request.copy_options.empty() ? "" : " (" + request.copy_options + ")";
    const auto result =
        segment.database.run(std::format("COPY (FROM {}()) TO {}{}", kFunctionName, quote_string(path), options));
    sync_file(segment.database.client(), path);
    written.push_back({.name = name, .number = number, .rows = result->GetValue(0, 0).GetValue<std::uint64_t>()});
  }
  return written;
}

}  // namespace merganser
