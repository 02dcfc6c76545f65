#include "segment/file_writer.h"

#include <format>

#include "base/serial_time.h"
#include "duck/sql_text.h"
#include "duckdb/main/client_context_state.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parallel/task_scheduler.hpp"
#include "segment/row_stream.h"
#include "segment/segment_database.h"

namespace merganser {
namespace {

constexpr const char* kFunctionName = "merganser_rows_to_write";

// What the table function reads, for one COPY.
struct RowsToWrite : duckdb::ClientContextState {
  static RowsToWrite& of(duckdb::ClientContext& client) {
    return *client.registered_state->Get<RowsToWrite>(kFunctionName);
  }

  RowStream* stream = nullptr;
  Types types;
  std::vector<std::string> names;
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
  explicit SharedState(bool is_parallel) : threads(is_parallel ? MAX_THREADS : 1) {}
  [[nodiscard]] idx_t MaxThreads() const override { return threads; }

  idx_t threads;
};

struct OwnState : duckdb::LocalTableFunctionState {
  RowStream::Cursor cursor;
};

void yield_rows(duckdb::ClientContext& client, duckdb::TableFunctionInput& input, DataChunk& out) {
  RowsToWrite& rows = RowsToWrite::of(client);
  rows.stream->read(input.local_state->Cast<OwnState>().cursor, out);
  for (Vector& column : out.data) {
    if (rows.watches_zeros && has_negative_zero(column, out.size())) {
      rows.saw_negative_zero = true;
    }
  }
}

duckdb::TableFunction rows_function() {
  duckdb::TableFunction function(kFunctionName, {}, yield_rows);
  function.bind = [](duckdb::ClientContext& client, duckdb::TableFunctionBindInput&, Types& types,
                     duckdb::vector<std::string>& names) -> duckdb::unique_ptr<duckdb::FunctionData> {
    types = RowsToWrite::of(client).types;
    names.assign(RowsToWrite::of(client).names.begin(), RowsToWrite::of(client).names.end());
    return duckdb::make_uniq<duckdb::TableFunctionData>();
  };
  function.init_global = [](duckdb::ClientContext& client, duckdb::TableFunctionInitInput&) {
    const bool is_parallel = RowsToWrite::of(client).stream->is_parallel();
    return duckdb::make_uniq_base<duckdb::GlobalTableFunctionState, SharedState>(is_parallel);
  };
  function.init_local = [](duckdb::ExecutionContext&, duckdb::TableFunctionInitInput&,
                           duckdb::GlobalTableFunctionState*) {
    return duckdb::make_uniq_base<duckdb::LocalTableFunctionState, OwnState>();
  };
  function.get_partition_data = [](duckdb::ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<OwnState>().cursor.place.sequence());
  };
  return function;
}

void sync_file(duckdb::ClientContext& client, const std::string& path) {
  if (duckdb::FileSystem::IsRemoteFile(path)) {
    return;
  }
  duckdb::FileSystem::GetFileSystem(client).OpenFile(path, duckdb::FileFlags::FILE_FLAGS_READ)->Sync();
}

// Says how many rows a file may take, given how many its stream has written.
class FileSizes {
 public:
  FileSizes(const WriteFiles& command, duckdb::ClientContext& client) {
    const WriteRequest& request = command.request;
    const bool has_keys = !request.key_columns.empty();
    if (request.cuts == FileCuts::kNone || (has_keys && command.rows < request.gathers_below)) {
      return;
    }
    // The threads of a segment work on one file at a time, each on row groups of its own.
    const auto threads = static_cast<std::uint64_t>(duckdb::TaskScheduler::GetScheduler(client).NumberOfThreads());
    largest_ = DEFAULT_ROW_GROUP_SIZE * std::max<std::uint64_t>(kFewestGroupsInFullFile, 2 * threads);
    if (request.cuts == FileCuts::kSmallerAtEnd && has_keys) {
      expected_rows_ = command.rows / request.bucket_count;
    }
  }

  [[nodiscard]] std::uint64_t limit_after(std::uint64_t written) const {
    const std::uint64_t half_of_rest = (expected_rows_ - std::min(expected_rows_, written)) / 2;
    const bool is_last = half_of_rest < std::max(kFewestRowsAtEnd, expected_rows_ / kSmallestPartOfBucket);
    return is_last ? largest_ : std::min(largest_, half_of_rest);
  }

 private:
  static constexpr std::uint64_t kFewestGroupsInFullFile = 8;
  static constexpr std::uint64_t kFewestRowsAtEnd = 40'000;
  static constexpr std::uint64_t kSmallestPartOfBucket = 40;

  std::uint64_t largest_ = UINT64_MAX;
  std::uint64_t expected_rows_ = 0;
};

std::vector<WrittenFile> write_stream(const QueryParts& query, const WriteFiles& command, const StreamPlan& plan,
                                      const std::string& options) {
  const WriteRequest& request = command.request;
  RowStream stream(query.exchange, plan);
  RowsToWrite::of(query.client()).stream = &stream;
  const FileSizes sizes(command, query.client());
  std::vector<WrittenFile> written;
  std::uint64_t rows = 0;
  while (stream.start_file(sizes.limit_after(rows)) || (command.rows == 0 && plan.number == 0 && written.empty())) {
    query.cancellation.check();
    // There are no more streams than fine buckets, so no two files get the same number.
    const std::size_t number = plan.number + (written.size() * adapt::kBuckets);
    const std::string name =
        std::format("{}{:0{}}{}", request.prefix, number, request.pads_numbers ? 5 : 1, request.extension);
    const std::string path = request.folder + "/" + name;
    const std::string sql = std::format("COPY (FROM {}()) TO {} ({})", kFunctionName, quote_string(path), options);
    const SharedWork shared;
    const auto count = run_sql(query.connection, sql)->GetValue(0, 0).GetValue<std::uint64_t>();
    if (request.syncs) {
      sync_file(query.client(), path);
    }
    written.push_back({.name = name, .stream = plan.number, .rows = count, .bucket_rows = stream.packed_rows()});
    rows += count;
  }
  return written;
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
  rows.watches_zeros = request.keeps_signs_of_zeros;

  const std::string options =
      request.copy_options + (request.key_columns.empty() || request.is_partitioned ? "" : ", PRESERVE_ORDER false");
  std::vector<WrittenFile> written;
  for (const StreamPlan& plan : streams_of(query.exchange, command)) {
    std::vector<WrittenFile> files = write_stream(query, command, plan, options);
    // In DuckDB's dictionaries, -0.0 and 0.0 share an entry.
    if (rows.saw_negative_zero) {
      files = write_stream(query, command, plan, options + ", DICTIONARY_SIZE_LIMIT 0");
      rows.saw_negative_zero = false;
    }
    written.insert(written.end(), files.begin(), files.end());
  }
  return written;
}

}  // namespace merganser
