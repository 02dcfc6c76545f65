#include "tables/file_inspector.h"

#include <algorithm>
#include <format>

#include "duck/sql_text.h"
#include "duckdb/common/file_system.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/connection.hpp"
#include "duckdb/main/materialized_query_result.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

duckdb::FileCompressionType to_duckdb(Compression compression) {
  switch (compression) {
    case Compression::kGzip:
      return duckdb::FileCompressionType::GZIP;
    case Compression::kZstd:
      return duckdb::FileCompressionType::ZSTD;
    case Compression::kNone:
      break;
  }
  return duckdb::FileCompressionType::UNCOMPRESSED;
}

duckdb::unique_ptr<duckdb::FileHandle> open_file(duckdb::ClientContext& context, const DataFile& file) {
  return duckdb::FileSystem::GetFileSystem(context).OpenFile(
      file.path.string(), duckdb::FileFlags::FILE_FLAGS_READ | to_duckdb(file.compression));
}

std::string read_up_to(duckdb::FileHandle& handle, std::size_t max_bytes) {
  std::string bytes(max_bytes, '\0');
  std::size_t size = 0;
  while (size < max_bytes) {
    const std::int64_t count = handle.Read(&bytes[size], max_bytes - size);
    if (count <= 0) {
      break;
    }
    size += static_cast<std::size_t>(count);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

std::vector<std::vector<duckdb::Value>> FileInspector::query(const std::string& sql) const {
  const auto result = connection_->Query(sql);
  if (result->HasError()) {
    // The user did not write this SQL, so the error must not quote it.
    const duckdb::ErrorData& error = result->GetErrorObject();
    const std::string& message = error.RawMessage();
    throw duckdb::Exception(error.Type(), message.substr(0, message.find("\n\nLINE ")));
  }
  std::vector<std::vector<duckdb::Value>> rows(result->RowCount());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t column = 0; column < result->ColumnCount(); ++column) {
      rows[row].push_back(result->GetValue(column, row));
    }
  }
  return rows;
}

std::string FileInspector::read_start(const DataFile& file, std::size_t max_bytes) const {
  if (connection_->context->IsInterrupted()) {
    throw duckdb::InterruptException();
  }
  try {
    return read_up_to(*open_file(*connection_->context, file), max_bytes);
  } catch (const duckdb::Exception& error) {
    throw IoError(std::format("Cannot read \"{}\": {}", file.path.string(), duckdb::ErrorData(error).RawMessage()));
  }
}

std::string FileInspector::read_end(const DataFile& file, std::size_t max_bytes) const {
  if (file.compression != Compression::kNone) {
    return {};
  }
  const auto handle = open_file(*connection_->context, file);
  handle->Seek(file.bytes - std::min<std::uint64_t>(file.bytes, max_bytes));
  return read_up_to(*handle, max_bytes);
}

std::string file_list_argument(const std::vector<DataFile>& files) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const DataFile& file : files) {
    paths.push_back(quote_path(file.path.native()));
  }
  return '[' + join(paths) + ']';
}

std::string compression_argument(Compression compression) {
  switch (compression) {
    case Compression::kGzip:
      return "compression = 'gzip'";
    case Compression::kZstd:
      return "compression = 'zstd'";
    case Compression::kNone:
      break;
  }
  return "compression = 'uncompressed'";
}

}  // namespace merganser
