#include "segment/file_writer.h"

#include <format>

#include "base/serial_time.h"
#include "duck/sql_text.h"
#include "duckdb/main/client_context_state.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "exec/exchange/hold_scan.h"
#include "protocol/table_layout.h"
#include "segment/segment_database.h"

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
  bool is_bucket = false;
  bool watches_zeros = false;
  std::atomic<bool> saw_negative_zero{false};
};

// It may also see values that no row uses, which costs only time.
bool has_negative_zero(Vector& values, idx_t count) {
  const auto has_bits = [&]<class Bits>(Bits negative_zero) {
    UnifiedVectorFormat format;
    values.ToUnifiedFormat(count, format);
    bool found = false;
    for_each_value<Bits>(format, nullptr, count, [&](idx_t, Bits bits) { found |= bits == negative_zero; });
    return found;
  };
  switch (values.GetType().InternalType()) {
    case PhysicalType::FLOAT:
      return has_bits(std::bit_cast<std::uint32_t>(-0.0F));
    case PhysicalType::DOUBLE:
      return has_bits(std::bit_cast<std::uint64_t>(-0.0));
    case PhysicalType::LIST:
      return has_negative_zero(duckdb::ListVector::GetEntry(values), duckdb::ListVector::GetListSize(values));
    case PhysicalType::STRUCT:
      return std::ranges::any_of(duckdb::StructVector::GetEntries(values),
                                 [&](const auto& field) { return has_negative_zero(*field, count); });
    default:
      return false;
  }
}

struct SharedState : duckdb::GlobalTableFunctionState {
  [[nodiscard]] idx_t MaxThreads() const override { return MAX_THREADS; }
};

struct OwnState : duckdb::LocalTableFunctionState {
  HoldScan::Cursor cursor;
  DataChunk piece;  // read, and not yet passed on
};

// A bucket has only a few rows in each block, and DuckDB's writer has a high cost for each chunk.
void read_full_chunk(HoldScan& scan, OwnState& own, DataChunk& out) {
  if (own.piece.ColumnCount() == 0) {
    own.piece.Initialize(duckdb::Allocator::DefaultAllocator(), out.GetTypes());
  }
  while (own.piece.size() > 0 || scan.next(own.cursor, own.piece)) {
    if (out.size() + own.piece.size() > kBatchRows) {
      return;
    }
    out.Append(own.piece);
    own.piece.Reset();
  }
}

duckdb::TableFunction rows_function() {
  duckdb::TableFunction function(kFunctionName, {},
                                 [](duckdb::ClientContext& client, duckdb::TableFunctionInput& input, DataChunk& out) {
                                   RowsToWrite& rows = RowsToWrite::of(client);
                                   auto& own = input.local_state->Cast<OwnState>();
                                   if (rows.is_bucket) {
                                     read_full_chunk(*rows.scan, own, out);
                                   } else {
                                     rows.scan->next(own.cursor, out);
                                   }
                                   for (Vector& column : out.data) {
                                     if (rows.watches_zeros && has_negative_zero(column, out.size())) {
                                       rows.saw_negative_zero = true;
                                     }
                                   }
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

void sync_file(duckdb::ClientContext& client, const std::string& path) {
  if (duckdb::FileSystem::IsRemoteFile(path)) {
    return;
  }
  duckdb::FileSystem::GetFileSystem(client).OpenFile(path, duckdb::FileFlags::FILE_FLAGS_READ)->Sync();
}

// The reads of this segment, each with its file's number.
std::vector<std::pair<std::uint32_t, HoldRead>> files_of(const Exchange& exchange, HoldId hold, bool by_bucket) {
  if (!by_bucket) {
    return {{exchange.segment(), HoldRead{.hold = hold, .routes = {Route{}}, .ordered = true}}};
  }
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

void register_file_writer(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader(database, "merganser").RegisterFunction(rows_function());
}

std::vector<WrittenFile> write_files(const QueryParts& query, const WriteFiles& command) {
  const WriteRequest& request = command.request;
  RowsToWrite& rows = *query.client().registered_state->GetOrCreate<RowsToWrite>(kFunctionName);
  rows.types = query.exchange.hold(command.hold)->types();
  rows.names = request.column_names;
  rows.is_bucket = !request.key_columns.empty();
  rows.watches_zeros = request.keeps_signs_of_zeros;

  const std::string options = request.copy_options + (rows.is_bucket ? ", PRESERVE_ORDER false" : "");
  std::vector<WrittenFile> written;
  for (auto& [number, read] : files_of(query.exchange, command.hold, rows.is_bucket)) {
    query.cancellation.check();
    const std::string name = std::format("{}{}{}", request.prefix, number, request.extension);
    const std::string path = request.folder + "/" + name;
    const auto write = [&](const std::string& with) {
      HoldScan scan(query.exchange, {.read = read});
      if (!scan.has_rows() && !(command.hold_is_empty && number == 0)) {
        return std::optional<std::uint64_t>();
      }
      rows.scan = &scan;
      const std::string sql = std::format("COPY (FROM {}()) TO {} ({})", kFunctionName, quote_string(path), with);
      const SharedWork shared;
      return std::optional(run_sql(query.connection, sql)->GetValue(0, 0).GetValue<std::uint64_t>());
    };
    const std::optional<std::uint64_t> count = write(options);
    if (!count) {
      continue;
    }
    // In DuckDB's dictionaries, -0.0 and 0.0 share an entry.
    if (rows.saw_negative_zero.exchange(false)) {
      write(options + ", DICTIONARY_SIZE_LIMIT 0");
    }
    sync_file(query.client(), path);
    written.push_back({.name = name, .number = number, .rows = *count});
  }
  return written;
}

}  // namespace merganser
