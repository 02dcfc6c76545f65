#include "client/arrow/arrow_frames.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include "client/arrow/arrow_column.h"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/main/relation.hpp"

namespace merganser {
namespace {

constexpr const char* kFrameFunction = "merganser_frame";

void open_stream(const ArrowStreamFactory& factory, duckdb::ArrowArrayStreamWrapper& stream) {
  factory(stream.arrow_array_stream);
  if (stream.arrow_array_stream.release == nullptr) {
    throw duckdb::InvalidInputException("The Arrow stream factory gave no stream");
  }
}

// Returns null at the end of the stream.
std::unique_ptr<ArrowBatch> next_batch(duckdb::ArrowArrayStreamWrapper& stream, std::size_t column_count,
                                       duckdb::ClientContext& context) {
  auto rows = stream.GetNextChunk();
  if (rows->arrow_array.release == nullptr) {
    return nullptr;
  }
  if (std::cmp_not_equal(rows->arrow_array.n_children, column_count)) {
    throw duckdb::InvalidInputException("A batch of an Arrow stream does not have the columns of its schema");
  }
  return std::make_unique<ArrowBatch>(std::move(rows), context);
}

ArrowArray& column_array(const ArrowBatch& batch, std::size_t column) {
  return *std::span(batch.rows().children, batch.rows().n_children)[column];
}

struct BoundFrame : duckdb::TableFunctionData {
  std::shared_ptr<const ArrowStreamFactory> factory;
  std::vector<ArrowColumn> columns;
};

struct FrameScan : duckdb::GlobalTableFunctionState {
  [[nodiscard]] duckdb::idx_t MaxThreads() const override { return MAX_THREADS; }

  std::mutex mutex;  // guards all the members below
  duckdb::ArrowArrayStreamWrapper stream;
  duckdb::idx_t batches_taken = 0;
  bool has_ended = false;
};

struct FrameScanThread : duckdb::LocalTableFunctionState {
  duckdb::vector<duckdb::column_t> columns;
  std::unique_ptr<ArrowBatch> batch;
  duckdb::idx_t batch_number = 0;
  duckdb::idx_t rows_read = 0;
};

duckdb::unique_ptr<duckdb::FunctionData> bind_frame(duckdb::ClientContext& context,
                                                    duckdb::TableFunctionBindInput& input,
                                                    duckdb::vector<duckdb::LogicalType>& types,
                                                    duckdb::vector<std::string>& names) {
  if (input.inputs[1].IsNull()) {
    throw duckdb::BinderException("A frame's version cannot be NULL");
  }
  auto frame = duckdb::make_uniq<BoundFrame>();
  frame->factory =
      input.info->Cast<ArrowFrames>().find(input.inputs[0].ToString(), input.inputs[1].GetValue<std::uint64_t>());
  duckdb::ArrowArrayStreamWrapper stream;
  open_stream(*frame->factory, stream);
  duckdb::ArrowSchemaWrapper schema;
  stream.GetSchema(schema);
  for (ArrowSchema* column : std::span(schema.arrow_schema.children, schema.arrow_schema.n_children)) {
    const bool is_named = column->name != nullptr && *column->name != '\0';
    names.push_back(is_named ? column->name : "v" + std::to_string(names.size()));
    frame->columns.emplace_back(*column, context);
  }
  duckdb::QueryResult::DeduplicateColumns(names);
  if (std::ranges::any_of(frame->columns, &ArrowColumn::has_categories)) {
    while (const auto batch = next_batch(stream, names.size(), context)) {
      for (std::size_t i = 0; i < names.size(); ++i) {
        frame->columns[i].note_categories(column_array(*batch, i), *batch);
      }
    }
  }
  for (const ArrowColumn& column : frame->columns) {
    types.push_back(column.type());
  }
  return frame;
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> start_frame_scan(duckdb::ClientContext& /*context*/,
                                                                      duckdb::TableFunctionInitInput& input) {
  auto scan = duckdb::make_uniq<FrameScan>();
  open_stream(*input.bind_data->Cast<BoundFrame>().factory, scan->stream);
  return scan;
}

duckdb::unique_ptr<duckdb::LocalTableFunctionState> join_frame_scan(duckdb::ExecutionContext& /*context*/,
                                                                    duckdb::TableFunctionInitInput& input,
                                                                    duckdb::GlobalTableFunctionState* /*scan*/) {
  auto thread = duckdb::make_uniq<FrameScanThread>();
  thread->columns = input.column_ids;
  return thread;
}

void scan_frame(duckdb::ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  const auto& frame = input.bind_data->Cast<BoundFrame>();
  auto& scan = input.global_state->Cast<FrameScan>();
  auto& thread = input.local_state->Cast<FrameScanThread>();
  while (!thread.batch || std::cmp_equal(thread.rows_read, thread.batch->rows().length)) {
    const std::scoped_lock lock(scan.mutex);
    thread.batch = scan.has_ended ? nullptr : next_batch(scan.stream, frame.columns.size(), context);
    scan.has_ended = !thread.batch;
    if (scan.has_ended) {
      return;
    }
    thread.batch_number = scan.batches_taken++;
    thread.rows_read = 0;
  }
  const ArrowArray& rows = thread.batch->rows();
  const auto count = std::min<duckdb::idx_t>(STANDARD_VECTOR_SIZE, rows.length - thread.rows_read);
  for (std::size_t i = 0; i < thread.columns.size(); ++i) {
    if (const duckdb::column_t column = thread.columns[i]; column < frame.columns.size()) {
      frame.columns[column].read(column_array(*thread.batch, column), rows.offset + thread.rows_read, count,
                                 *thread.batch, output.data[i]);
    }
  }
  thread.rows_read += count;
  output.SetCardinality(count);
}

}  // namespace

ArrowFrames& ArrowFrames::install(duckdb::DatabaseInstance& database) {
  duckdb::TableFunction function(kFrameFunction, {duckdb::LogicalType::VARCHAR, duckdb::LogicalType::UBIGINT},
                                 scan_frame, bind_frame, start_frame_scan, join_frame_scan);
  function.projection_pushdown = true;
  // The numbers of the batches keep the rows in order.
  function.get_partition_data = [](duckdb::ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<FrameScanThread>().batch_number);
  };
  function.function_info = duckdb::make_shared_ptr<ArrowFrames>();
  duckdb::ExtensionLoader(database, "merganser").RegisterFunction(function);
  return function.function_info->Cast<ArrowFrames>();
}

void ArrowFrames::create_view(const std::string& name, ArrowStreamFactory factory, duckdb::Connection& connection) {
  auto& versions = versions_[name];
  versions.push_back(std::make_shared<const ArrowStreamFactory>(std::move(factory)));
  try {
    connection.TableFunction(kFrameFunction, {duckdb::Value(name), duckdb::Value::UBIGINT(versions.size() - 1)})
        ->CreateView(name, /*replace=*/true, /*temporary=*/true);
  } catch (...) {
    versions.pop_back();
    throw;
  }
}

std::shared_ptr<const ArrowStreamFactory> ArrowFrames::find(const std::string& name, std::size_t version) const {
  const auto found = versions_.find(name);
  if (found == versions_.end() || found->second.empty()) {
    throw duckdb::CatalogException("No frame is registered as \"%s\"", name);
  }
  return found->second[std::min(version, found->second.size() - 1)];
}

}  // namespace merganser
