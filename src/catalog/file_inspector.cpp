#include "catalog/file_inspector.h"

#include <algorithm>
#include <format>

#include "duck/readers/file_list_reader.h"
#include "duck/sql_text.h"
#include "duckdb/execution/operator/csv_scanner/csv_file_handle.hpp"
#include "duckdb/execution/operator/csv_scanner/csv_reader_options.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/connection.hpp"
#include "duckdb/main/materialized_query_result.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "merganser/error.h"
#include "utf8proc_wrapper.hpp"

namespace merganser {
namespace {

std::string compression_name(Compression compression) {
  return compression == Compression::kGzip ? "gzip" : compression == Compression::kZstd ? "zstd" : "uncompressed";
}

duckdb::unique_ptr<duckdb::CSVFileHandle> open_text(duckdb::ClientContext& context, const DataFile& file,
                                                    const std::string& encoding) {
  duckdb::CSVReaderOptions options;
  options.SetCompression(compression_name(file.compression));
  options.encoding = encoding;
  options.buffer_size_option = 65536;
  return duckdb::CSVFileHandle::OpenFile(context, file.path.string(), options);
}

std::string read_up_to(duckdb::CSVFileHandle& handle, std::size_t max_bytes) {
  std::string bytes(max_bytes, '\0');
  std::size_t size = 0;
  for (std::size_t count = 1; count > 0 && size < max_bytes; size += count) {
    count = handle.Read(&bytes[size], max_bytes - size);
  }
  bytes.resize(size);
  return bytes;
}

// The user did not write our SQL, so the error must not quote it.
[[noreturn]] void throw_without_sql(const duckdb::ErrorData& error) {
  throw duckdb::Exception(error.Type(), error.RawMessage().substr(0, error.RawMessage().find("\n\nLINE ")));
}

}  // namespace

// The optimizer is off, as it would hand these queries to the segments as if they were part of the user's statement.
FileInspector::FileInspector(duckdb::Connection& connection) : connection_(&connection) {
  duckdb::ClientConfig::GetConfig(*connection.context).enable_optimizer = false;
}

duckdb::unique_ptr<duckdb::MaterializedQueryResult> FileInspector::query(const std::string& sql) const {
  auto result = connection_->Query(sql);
  if (result->HasError()) {
    throw_without_sql(result->GetErrorObject());
  }
  return result;
}

void FileInspector::bind(const std::string& sql,
                         const std::function<void(duckdb::LogicalGet&, duckdb::MultiFileBindData&)>& look) const {
  duckdb::unique_ptr<duckdb::LogicalOperator> plan;
  try {
    plan = connection_->ExtractPlan(sql);
  } catch (const duckdb::Exception& error) {
    throw_without_sql(duckdb::ErrorData(error));
  }
  auto& scan = plan->children.at(0)->Cast<duckdb::LogicalGet>();
  look(scan, scan.bind_data->Cast<duckdb::MultiFileBindData>());
}

TextStart FileInspector::read_text(const DataFile& file, std::size_t max_bytes) const {
  duckdb::ClientContext& context = *connection_->context;
  if (context.IsInterrupted()) {
    throw duckdb::InterruptException();
  }
  TextStart start;
  try {
    const std::string first = read_up_to(*open_text(context, file, "utf-8"), 2);
    start.encoding = first == "\xFF\xFE" || first.ends_with('\0') ? "utf-16" : "utf-8";
    start.text = read_up_to(*open_text(context, file, start.encoding), max_bytes);
  } catch (const duckdb::Exception& error) {
    throw IoError(
        std::format("Cannot read \"{}\": {}{}", file.path.string(), duckdb::ErrorData(error).RawMessage(),
                    start.encoding == "utf-16" ? ", or has characters beyond U+FFFF. Save it as UTF-8." : ""));
  }
  start.is_whole = start.text.size() < max_bytes;
  // The last character may have been cut short.
  while (!start.is_whole && !start.text.empty() && static_cast<signed char>(start.text.back()) < 0) {
    start.text.pop_back();
  }
  std::size_t fault = start.text.substr(0, 4).find('\0');
  duckdb::UnicodeInvalidReason reason{};
  if (fault != std::string::npos || duckdb::Utf8Proc::Analyze(start.text.data(), start.text.size(), &reason, &fault) ==
                                        duckdb::UnicodeType::INVALID) {
    throw IoError(std::format(
        R"(Line {} of "{}" is not UTF-8, nor little-endian UTF-16. Save it as UTF-8, or give read_csv the encoding.)",
        std::ranges::count(start.text.substr(0, fault), '\n') + 1, file.path.string()));
  }
  start.has_byte_order_mark = start.text.starts_with("\xEF\xBB\xBF");
  start.text.erase(0, start.has_byte_order_mark ? 3 : 0);
  return start;
}

std::string FileInspector::read_end(const DataFile& file, std::size_t max_bytes) const {
  if (file.compression != Compression::kNone) {
    return {};
  }
  const auto handle = open_text(*connection_->context, file, "utf-8");
  handle->Seek(file.bytes - std::min<std::uint64_t>(file.bytes, max_bytes));
  return read_up_to(*handle, max_bytes);
}

std::string file_arguments(const std::vector<DataFile>& files, const TableFiles& table) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const DataFile& file : files) {
    paths.push_back(quote_path(file.path.native()));
  }
  std::vector<std::string> partitions;
  partitions.reserve(table.partitions.size());
  for (const auto& [column, type] : table.partitions) {
    partitions.push_back(quote_name(column) + ": " + quote_string(type));
  }
  return std::format("[{}], {}", join(paths),
                     partitions.empty() ? "hive_partitioning = false"
                                        : std::format("{} = {{{}}}", kPartitionsOption, join(partitions)));
}

std::string compression_argument(Compression compression) {
  return std::format("compression = '{}'", compression_name(compression));
}

}  // namespace merganser
