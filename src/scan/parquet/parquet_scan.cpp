#include "scan/parquet/parquet_scan.h"

#include "duck/readers/partitions.h"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/common/hive_partitioning.hpp"
#include "duckdb/common/multi_file/multi_file_reader.hpp"
#include "duck/parallel_for.h"
#include "scan/shares/file_stamp.h"
#include "scan/parquet/parquet_share_reader.h"
#include "scan/scan_kinds.h"
#include "duck/serialization.h"

namespace merganser {
namespace {

using duckdb::MultiFileBindData;
using duckdb::ParquetReader;

constexpr std::size_t kFilesPerTask = 16;

void write_scan(duckdb::Serializer& out, const duckdb::LogicalGet& get, const duckdb::ParquetOptions& options) {
  const auto& bound = get.bind_data->Cast<MultiFileBindData>();
  out.WriteProperty(100, "options", duckdb::ParquetOptionsSerialization(options, bound.file_options));
  out.WriteProperty(101, "reader_bind", bound.reader_bind);
  out.WriteProperty(102, "types", bound.types);
  out.WriteProperty(103, "names", bound.names);
  out.WriteProperty(104, "column_ids", get.GetColumnIds());
  out.WriteProperty(105, "projection_ids", get.projection_ids);
  out.WriteProperty(106, "filters", get.table_filters);
}

duckdb::unique_ptr<duckdb::LogicalGet> read_scan(duckdb::ClientContext& client, duckdb::Deserializer& in,
                                                 const std::shared_ptr<ParquetShare>& share) {
  const duckdb::TableFunction function =
      duckdb::Catalog::GetSystemCatalog(client)
          .GetEntry<duckdb::TableFunctionCatalogEntry>(client, DEFAULT_SCHEMA, "read_parquet")
          .functions.GetFunctionByOffset(0);
  auto options = in.ReadProperty<duckdb::ParquetOptionsSerialization>(100, "options");
  share->options = options.parquet_options;

  auto bound = duckdb::make_uniq<MultiFileBindData>();
  duckdb::vector<duckdb::OpenFileInfo> files;
  for (const FileShare& file : share->files) {
    // Files may be pruned or listed twice, so each carries its place in the share.
    files.emplace_back(file.path).extended_info = duckdb::make_shared_ptr<duckdb::ExtendedOpenFileInfo>();
    files.back().extended_info->options[kShareIndexOption] = duckdb::Value::UBIGINT(files.size() - 1);
  }
  bound->file_list = duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(std::move(files));
  bound->multi_file_reader = duckdb::MultiFileReader::Create(function);
  bound->file_options = std::move(options.file_options);
  bound->interface = make_share_interface(share);
  bound->bind_data =
      bound->interface->InitializeBindData(*bound, duckdb::make_uniq<duckdb::ParquetFileReaderOptions>(share->options));
  in.ReadProperty(101, "reader_bind", bound->reader_bind);
  in.ReadProperty(102, "types", bound->types);
  in.ReadProperty(103, "names", bound->names);
  bound->columns = duckdb::MultiFileColumnDefinition::ColumnsFromNamesAndTypes(bound->names, bound->types);

  auto get = duckdb::make_uniq<duckdb::LogicalGet>(0, function, nullptr, bound->types, bound->names,
                                                   function.get_virtual_columns(client, bound.get()));
  get->bind_data = std::move(bound);
  in.ReadProperty(104, "column_ids", get->GetMutableColumnIds());
  in.ReadProperty(105, "projection_ids", get->projection_ids);
  in.ReadProperty(106, "filters", get->table_filters);
  get->ResolveOperatorTypes();
  return get;
}

// Takes the files out of the list whose folder has a key that the filter rejects.
void skip_partitions(duckdb::ClientContext& client, MultiFileBindData& bound, const std::string& key,
                     const LogicalType& type, KeyFilter& filter, const ParquetShare& share) {
  duckdb::vector<duckdb::OpenFileInfo> files = bound.file_list->GetAllFiles();
  std::erase_if(files, [&](const duckdb::OpenFileInfo& file) {
    const std::map<std::string, std::string> folders = partition_values(file.path);
    const auto folder = folders.find(key);
    if (folder == folders.end()) return false;
    const duckdb::Value value = duckdb::HivePartitioning::GetValue(client, key, folder->second, type);
    const FileShare& rows = share.files[file.extended_info->options.at(kShareIndexOption).GetValue<std::uint64_t>()];
    return filter.removes_file(value, rows.end_row - rows.first_row);
  });
  bound.file_list = duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(std::move(files));
}

}  // namespace

bool can_ship_parquet(const duckdb::LogicalGet& get) {
  const auto& bound = get.bind_data->Cast<MultiFileBindData>();
  // Keys stay on the coordinator, and COPY FROM maps columns by position.
  return bound.reader_bind.schema.empty() && bound.table_columns.empty() &&
         !get.named_parameters.contains("encryption_config");
}

ParquetSurvey survey_parquet(duckdb::ClientContext& client, duckdb::LogicalGet& get) {
  auto& bound = get.bind_data->Cast<MultiFileBindData>();
  const duckdb::vector<duckdb::OpenFileInfo> files = bound.file_list->GetAllFiles();
  ParquetSurvey survey;
  survey.files.resize(files.size());
  survey.bounds.resize(files.size());
  std::vector<std::vector<std::uint64_t>> group_rows(files.size());
  duckdb::ParquetOptions options;
  const auto survey_file = [&](std::size_t i) {
    // The reader that bound the scan saw the very file whose statistics are in the plan.
    duckdb::shared_ptr<duckdb::BaseFileReader> opened = bound.initial_reader;
    if (!opened || opened->GetFileName() != files[i].path) {
      duckdb::GlobalTableFunctionState unused;
      opened = bound.interface->CreateReader(client, unused, files[i], i, bound);
    }
    auto& reader = opened->Cast<ParquetReader>();
    if (i == 0) options = reader.parquet_options;
    survey.files[i] = {.path = files[i].path, .stamp = stamp_of(reader)};
    survey.bounds[i] = stored_bounds(get, reader);
    for (const auto& group : reader.GetFileMetadata()->row_groups) group_rows[i].push_back(group.num_rows);
  };
  parallel_for(client, (files.size() + kFilesPerTask - 1) / kFilesPerTask, [&](std::size_t task) {
    if (client.IsInterrupted()) throw duckdb::InterruptException();
    for (std::size_t i = task * kFilesPerTask; i < std::min(files.size(), (task + 1) * kFilesPerTask); ++i)
      survey_file(i);
  });

  std::uint64_t rows = 0;
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (const std::uint64_t count : group_rows[i]) {
      survey.files[i].end_row += count;
      survey.row_group_ends.push_back(rows += count);
    }
  }
  survey.scan = serialize([&](duckdb::Serializer& out) { write_scan(out, get, options); });
  return survey;
}

OperatorPtr open_parquet_scan(duckdb::ClientContext& client, ByteSpan scan, std::vector<FileShare> share,
                              const std::vector<ScanFilter>& filters, const Cancellation& cancellation) {
  const auto shared = std::make_shared<ParquetShare>();
  shared->files = std::move(share);
  shared->cancellation = &cancellation;
  duckdb::unique_ptr<duckdb::LogicalGet> get;
  deserialize(client, scan, [&](duckdb::Deserializer& in) { get = read_scan(client, in, shared); });
  for (const auto& [filter, column] : filters) {
    const std::optional<std::string> name = scan_column_name(*get, column);
    if (!name) continue;
    if (const std::optional<std::string> key = partition_key(*get, *name)) {
      skip_partitions(client, get->bind_data->Cast<MultiFileBindData>(), *key, get->types[column], *filter, *shared);
    } else {
      shared->filters.push_back({.filter = filter, .column = *name, .type = get->types[column]});
    }
  }
  return get;
}

}  // namespace merganser
