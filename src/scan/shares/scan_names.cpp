#include "scan/shares/scan_names.h"

#include <filesystem>
#include <format>

#include "duck/readers/file_list_reader.h"
#include "duck/urls.h"
#include "duckdb/catalog/catalog_entry/table_catalog_entry.hpp"
#include "duckdb/common/multi_file/multi_file_reader.hpp"
#include "duckdb/common/multi_file/multi_file_states.hpp"

namespace merganser {
namespace {

using duckdb::LogicalGet;
using duckdb::MultiFileBindData;

std::string name_of_files(const duckdb::MultiFileList& files, const TableNameLookup& table_of) {
  if (files.IsEmpty()) {
    return "no files";
  }
  const std::string first = files.GetFirstFile().path;
  if (const std::optional<std::string> table = table_of ? table_of(first) : std::nullopt) {
    return *table;
  }
  std::filesystem::path path(without_url_keys(first));
  if (files.GetExpandResult() == duckdb::FileExpandResult::SINGLE_FILE) {
    return path.stem();
  }
  path = path.parent_path();
  while (path.filename().native().find('=') != std::string::npos) {
    path = path.parent_path();
  }
  return path.filename();
}

}  // namespace

bool calls_one_of(const LogicalGet& get, std::initializer_list<std::string_view> functions) {
  return std::ranges::count(functions, get.function.name) != 0;
}

bool reads_files_with(const LogicalGet& get, std::initializer_list<std::string_view> functions) {
  const auto is_file_index = [](const duckdb::ColumnIndex& column) {
    return column.GetPrimaryIndex() == duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_INDEX;
  };
  const auto* bound = dynamic_cast<const MultiFileBindData*>(get.bind_data.get());
  if (bound == nullptr || !calls_one_of(get, functions)) {
    return false;
  }
  // The readers that COPY FROM binds are DuckDB's own.
  const auto* reader = dynamic_cast<const FileListReader*>(bound->multi_file_reader.get());
  return reader != nullptr && (reader->extras || std::ranges::none_of(get.GetColumnIds(), is_file_index));
}

bool reads_remote_files(const LogicalGet& get) {
  const auto* bound = dynamic_cast<const MultiFileBindData*>(get.bind_data.get());
  return bound != nullptr && !bound->file_list->IsEmpty() &&
         duckdb::FileSystem::IsRemoteFile(bound->file_list->GetFirstFile().path);
}

std::string table_name(const duckdb::LogicalGet& scan, const TableNameLookup& table_of) {
  if (const auto table = scan.GetTable()) {
    return table->name;
  }
  if (calls_one_of(scan, {"delta_scan", "iceberg_scan"}) && !scan.parameters.empty()) {
    const std::filesystem::path folder(without_url_keys(scan.parameters[0].ToString()));
    return folder.has_filename() ? folder.filename() : folder.parent_path().filename();
  }
  const auto* files = dynamic_cast<const duckdb::MultiFileBindData*>(scan.bind_data.get());
  return files != nullptr ? name_of_files(*files->file_list, table_of) : scan.function.name;
}

std::string files_label(const LogicalGet& get, const std::vector<FileShare>& files, const TableNameLookup& table_of) {
  const std::string table = table_name(get, table_of);
  if (files.size() != 1) {
    return std::format("{} ({} files)", table, files.size());
  }
  const std::string file = std::filesystem::path(without_url_keys(files[0].path)).filename();
  return file.starts_with(table) ? file : table;
}

std::optional<std::string> scan_column_name(const LogicalGet& get, Column column) {
  const duckdb::ColumnIndex& index =
      get.GetColumnIds()[get.projection_ids.empty() ? column : get.projection_ids[column]];
  if (index.IsVirtualColumn() || index.HasChildren()) {
    return std::nullopt;
  }
  return get.names[index.GetPrimaryIndex()];
}

std::optional<std::string> partition_key(const LogicalGet& get, const std::string& column_name) {
  for (const auto& partition : get.bind_data->Cast<MultiFileBindData>().reader_bind.hive_partitioning_indexes) {
    if (duckdb::StringUtil::CIEquals(partition.value, column_name)) {
      return partition.value;
    }
  }
  return std::nullopt;
}

}  // namespace merganser
