#include "duck/readers/parquet_reader.h"

#include "duck/readers/file_list_reader.h"
#include "duck/readers/object_store.h"
#include "duck/readers/parquet_footer.h"
#include "duck/readers/parquet_pages.h"
#include "duckdb/catalog/catalog_entry/copy_function_catalog_entry.hpp"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/common/multi_file/multi_file_function.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/storage/storage_index.hpp"
#include "parquet_multi_file_info.hpp"
#include "reader/struct_column_reader.hpp"

namespace merganser {
namespace {

using duckdb::BaseStatistics;
using duckdb::ClientContext;
using duckdb::idx_t;
using duckdb::MultiFileBindData;
using duckdb::ParquetReader;
using SharedState = duckdb::GlobalTableFunctionState;
using OwnState = duckdb::LocalTableFunctionState;
using ReaderPtr = duckdb::shared_ptr<duckdb::BaseFileReader>;

// DuckDB keeps its own scan states out of its headers, so these two stand in for them. The position in the file is not
// kept in the reader, because a plan may run twice on one reader.
struct PlaceInFile : SharedState {
  idx_t next_group = 0;
};
struct PlaceInGroup : OwnState {
  duckdb::ParquetReaderScanState scan;
  idx_t group = 0;
};

class CheckedReader : public ParquetReader {
 public:
  CheckedReader(ClientContext& client, const duckdb::OpenFileInfo& info, const duckdb::ParquetOptions& options)
      : ParquetReader(client, unbuffered(info), options) {
    rows_read = 0;
    vet_footer(client, *this);
  }

  duckdb::unique_ptr<BaseStatistics> GetStatistics(ClientContext& client, const std::string& name) override {
    return footer_statistics(client, *this, name);
  }

  bool TryInitializeScan(ClientContext& /*client*/, SharedState& shared, OwnState& own) override {
    idx_t& next_group = shared.Cast<PlaceInFile>().next_group;
    if (next_group >= NumRowGroups()) {
      return false;
    }
    own.Cast<PlaceInGroup>().group = next_group++;
    return true;
  }

  void FinishFile(ClientContext& /*client*/, SharedState& shared) override {
    shared.Cast<PlaceInFile>().next_group = 0;
  }

  void PrepareScan(ClientContext& client, SharedState& /*shared*/, OwnState& own) override {
    InitializeScan(client, own.Cast<PlaceInGroup>().scan, {own.Cast<PlaceInGroup>().group});
  }

  duckdb::AsyncResult Scan(ClientContext& client, SharedState& /*shared*/, OwnState& own,
                           duckdb::DataChunk& out) override {
    duckdb::ParquetReaderScanState& scan = own.Cast<PlaceInGroup>().scan;
    // The first call reads no row. It moves to the group's end if the statistics rule the group out.
    const bool is_first_call = scan.current_group < 0;
    duckdb::AsyncResult result = ParquetReader::Scan(client, scan, out);
    for (idx_t i = 0; is_first_call && scan.offset_in_group == 0 && i < column_ids.size(); ++i) {
      auto& root = scan.root_reader->Cast<duckdb::StructColumnReader>();
      check_pages(root.GetChildReader(column_ids[duckdb::MultiFileLocalIndex(i)]), scan,
                  own.Cast<PlaceInGroup>().group);
    }
    return result;
  }
};

struct CheckedFormat : duckdb::ParquetMultiFileInfo {
  // NOLINTNEXTLINE(readability-identifier-naming,bugprone-derived-method-shadowing-base-method): DuckDB calls it so.
  static duckdb::unique_ptr<MultiFileReaderInterface> CreateInterface(ClientContext& /*client*/) {
    return duckdb::make_uniq<CheckedFormat>();
  }
  duckdb::unique_ptr<MultiFileReaderInterface> Copy() override { return duckdb::make_uniq<CheckedFormat>(*this); }

  void FinalizeBindData(MultiFileBindData& bound) override {
    ParquetMultiFileInfo::FinalizeBindData(bound);
    if (bound.initial_reader) {
      options = bound.initial_reader->Cast<ParquetReader>().parquet_options;
    }
  }

  duckdb::unique_ptr<duckdb::TableFunctionData> InitializeBindData(
      MultiFileBindData& bound, duckdb::unique_ptr<duckdb::BaseFileReaderOptions> given) override {
    options = given->Cast<duckdb::ParquetFileReaderOptions>().options;
    return ParquetMultiFileInfo::InitializeBindData(bound, std::move(given));
  }

  duckdb::unique_ptr<SharedState> InitializeGlobalState(ClientContext& /*client*/, MultiFileBindData& /*bound*/,
                                                        duckdb::MultiFileGlobalState& /*state*/) override {
    return duckdb::make_uniq<PlaceInFile>();
  }
  duckdb::unique_ptr<OwnState> InitializeLocalState(duckdb::ExecutionContext& /*context*/,
                                                    SharedState& /*shared*/) override {
    return duckdb::make_uniq<PlaceInGroup>();
  }

  ReaderPtr CreateReader(ClientContext& client, SharedState& /*shared*/, duckdb::BaseUnionData& file,
                         const MultiFileBindData& /*bound*/) override {
    return duckdb::make_shared_ptr<CheckedReader>(client, file.file, file.Cast<duckdb::ParquetUnionData>().options);
  }
  ReaderPtr CreateReader(ClientContext& client, SharedState& /*shared*/, const duckdb::OpenFileInfo& file,
                         idx_t /*index*/, const MultiFileBindData& /*bound*/) override {
    return duckdb::make_shared_ptr<CheckedReader>(client, file, options);
  }
  ReaderPtr CreateReader(ClientContext& client, const duckdb::OpenFileInfo& file, duckdb::BaseFileReaderOptions& given,
                         const duckdb::MultiFileOptions& /*file_options*/) override {
    return duckdb::make_shared_ptr<CheckedReader>(client, file, given.Cast<duckdb::ParquetFileReaderOptions>().options);
  }

  duckdb::ParquetOptions options;
};

using CheckedFunction = duckdb::MultiFileFunction<CheckedFormat>;

// A table's own columns may have DuckDB's names for these two, and would hide them.
duckdb::virtual_column_map_t virtual_columns_of(ClientContext& client,
                                                duckdb::optional_ptr<duckdb::FunctionData> data) {
  duckdb::virtual_column_map_t columns = CheckedFunction::MultiFileGetVirtualColumns(client, data);
  if (FileListReader::of(data->Cast<MultiFileBindData>()).extras) {
    columns.at(duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_INDEX).name = kFileNumberColumn;
    columns.at(duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER).name = kRowNumberColumn;
  }
  return columns;
}

// DuckDB copies a part of a plan, such as a CTE that it inlines, by serialising it.
void serialize_scan(duckdb::Serializer& out, duckdb::optional_ptr<duckdb::FunctionData> data,
                    const duckdb::TableFunction& /*function*/) {
  const auto& bound = data->Cast<MultiFileBindData>();
  duckdb::vector<std::string> paths;
  std::vector<FileExtras> extras;
  for (const duckdb::OpenFileInfo& file : bound.file_list->Files()) {
    paths.push_back(file.path);
    if (const FileExtras* known = FileListReader::of(bound).extras_of(file.path)) {
      extras.push_back(*known);
    }
  }
  const duckdb::ParquetOptions& options = dynamic_cast<const CheckedFormat&>(*bound.interface).options;
  out.WriteProperty(100, "files", paths);
  out.WriteProperty(101, "types", bound.types);
  out.WriteProperty(102, "names", bound.names);
  out.WriteProperty(103, "parquet_options", duckdb::ParquetOptionsSerialization(options, bound.file_options));
  out.WriteProperty(104, "table_columns", bound.table_columns);
  out.WriteProperty(105, "extras", extras_option(extras));
}

duckdb::unique_ptr<duckdb::FunctionData> deserialize_scan(duckdb::Deserializer& in, duckdb::TableFunction& function) {
  auto& client = in.Get<ClientContext&>();
  const auto paths = in.ReadProperty<duckdb::vector<std::string>>(100, "files");
  auto types = in.ReadProperty<duckdb::vector<duckdb::LogicalType>>(101, "types");
  auto names = in.ReadProperty<duckdb::vector<std::string>>(102, "names");
  auto options = in.ReadProperty<duckdb::ParquetOptionsSerialization>(103, "parquet_options");
  // These paths are already files. DuckDB's own code would take them for patterns and expand them once more.
  duckdb::vector<duckdb::OpenFileInfo> files(paths.begin(), paths.end());
  auto table_columns = in.ReadProperty<duckdb::vector<std::string>>(104, "table_columns");
  auto reader = duckdb::MultiFileReader::Create(function);
  if (const auto extras = in.ReadProperty<duckdb::Value>(105, "extras");
      !duckdb::ListValue::GetChildren(extras).empty()) {
    reader->ParseOption(kFileExtrasOption, extras, options.file_options, client);
  }
  auto bound = CheckedFunction::MultiFileBindInternal(
      client, std::move(reader), duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(std::move(files)), types, names,
      std::move(options.file_options), duckdb::make_uniq<duckdb::ParquetFileReaderOptions>(options.parquet_options),
      duckdb::make_uniq<CheckedFormat>());
  bound->Cast<MultiFileBindData>().table_columns = std::move(table_columns);
  return bound;
}

// DuckDB looks statistics up by a column's name, so they are withheld where they may not describe the column. A
// partition folder may replace the file's column of that name, an explicit schema may rename the column, and a cast may
// change the order of its values.
duckdb::unique_ptr<BaseStatistics> column_statistics(ClientContext& client, const duckdb::FunctionData* data,
                                                     duckdb::column_t column) {
  const auto& bound = data->Cast<MultiFileBindData>();
  const auto& partitions = bound.reader_bind.hive_partitioning_indexes;
  if (!bound.reader_bind.schema.empty() ||
      std::ranges::count(partitions, column, &duckdb::HivePartitioningIndex::index) != 0) {
    return nullptr;
  }
  auto stats = CheckedFunction::MultiFileScanStats(client, data, column);
  return stats && stats->GetType() == bound.types[column] ? std::move(stats) : nullptr;
}

// DuckDB answers count(*), min and max over a single file from these statistics, without reading a row.
class WholeFile : public duckdb::PartitionRowGroup {
 public:
  WholeFile(ClientContext& client, const MultiFileBindData& bound) : client_(client), bound_(bound) {}

  duckdb::unique_ptr<BaseStatistics> GetColumnStatistics(const duckdb::StorageIndex& column) override {
    return column.HasChildren() ? nullptr : column_statistics(client_, &bound_, column.GetPrimaryIndex());
  }

  // Only an integer's bounds can be exact. DuckDB keeps just eight bytes of a string's bounds, an ENUM's bounds are
  // those of its type, and a float's bounds may miss NaN.
  bool MinMaxIsExact(const BaseStatistics& stats, const duckdb::StorageIndex& column) override {
    const auto& reader = bound_.initial_reader->Cast<ParquetReader>();
    const auto& stored = reader.root_schema->children;
    const auto found =
        std::ranges::find(stored, bound_.names[column.GetPrimaryIndex()], &duckdb::ParquetColumnSchema::name);
    return duckdb::TypeIsInteger(stats.GetType().InternalType()) && found != stored.end() &&
           found->schema_type == duckdb::ParquetColumnSchemaType::COLUMN &&
           std::ranges::all_of(reader.GetFileMetadata()->row_groups, [&](const auto& group) {
             const auto& bounds = group.columns[found->column_index].meta_data.statistics;
             return bounds.is_min_value_exact && bounds.is_max_value_exact;
           });
  }

 private:
  ClientContext& client_;
  const MultiFileBindData& bound_;
};

// Returns one entry for the whole file. Given an entry for each row group, DuckDB fails when a filter rules out all of
// them.
duckdb::vector<duckdb::PartitionStatistics> file_statistics(ClientContext& client,
                                                            duckdb::GetPartitionStatsInput& input) {
  const auto& bound = input.bind_data->Cast<MultiFileBindData>();
  if (!bound.initial_reader || bound.file_list->GetExpandResult() != duckdb::FileExpandResult::SINGLE_FILE ||
      FileListReader::of(bound).extras) {
    return {};
  }
  duckdb::PartitionStatistics whole;
  whole.row_start = whole.count = 0;
  whole.count_type = duckdb::CountType::COUNT_EXACT;
  for (const auto& group : bound.initial_reader->Cast<ParquetReader>().GetFileMetadata()->row_groups) {
    whole.count += group.num_rows;
  }
  whole.partition_row_group = duckdb::make_shared_ptr<WholeFile>(client, bound);
  return {whole};
}

}  // namespace

void install_parquet_reader(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader loader(database, "merganser");
  for (const char* name : {"read_parquet", "parquet_scan"}) {
    for (duckdb::TableFunction& function : loader.GetTableFunction(name).functions.functions) {
      function.bind = CheckedFunction::MultiFileBind;
      function.statistics = column_statistics;
      function.get_partition_stats = file_statistics;
      function.serialize = serialize_scan;
      function.deserialize = deserialize_scan;
      function.get_virtual_columns = virtual_columns_of;
      function.named_parameters[kFileExtrasOption] = duckdb::LogicalType::LIST(duckdb::LogicalType::BLOB);
    }
  }
  auto copy = duckdb::Catalog::GetSystemCatalog(database)
                  .GetSchema(duckdb::CatalogTransaction::GetSystemTransaction(database), DEFAULT_SCHEMA)
                  .GetEntry(duckdb::CatalogTransaction::GetSystemTransaction(database),
                            duckdb::CatalogType::COPY_FUNCTION_ENTRY, "parquet");
  copy->Cast<duckdb::CopyFunctionCatalogEntry>().function.copy_from_bind = CheckedFunction::MultiFileBindCopy;
}

}  // namespace merganser
