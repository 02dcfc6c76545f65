#include "duck/readers/shipped_scans.h"

#include "duck/readers/file_list_reader.h"
#include "duck/serialization.h"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "parquet_multi_file_info.hpp"
#include "parquet_reader.hpp"

namespace merganser {

using duckdb::MultiFileBindData;

Bytes serialize_parquet_scan(const duckdb::LogicalGet& get, const duckdb::ParquetOptions& options) {
  const auto& bound = get.bind_data->Cast<MultiFileBindData>();
  return serialize([&](duckdb::Serializer& out) {
    out.WriteProperty(100, "options", duckdb::ParquetOptionsSerialization(options, bound.file_options));
    out.WriteProperty(101, "reader_bind", bound.reader_bind);
    out.WriteProperty(102, "types", bound.types);
    out.WriteProperty(103, "names", bound.names);
    out.WriteProperty(104, "column_ids", get.GetColumnIds());
    out.WriteProperty(105, "projection_ids", get.projection_ids);
    out.WriteProperty(106, "filters", get.table_filters);
  });
}

duckdb::unique_ptr<duckdb::LogicalGet> deserialize_parquet_scan(duckdb::ClientContext& client, ByteSpan scan,
                                                                duckdb::vector<duckdb::OpenFileInfo> files,
                                                                const ReaderInterfaceMaker& make_interface) {
  const duckdb::TableFunction function =
      duckdb::Catalog::GetSystemCatalog(client)
          .GetEntry<duckdb::TableFunctionCatalogEntry>(client, DEFAULT_SCHEMA, "read_parquet")
          .functions.GetFunctionByOffset(0);
  duckdb::unique_ptr<duckdb::LogicalGet> get;
  deserialize(client, scan, [&](duckdb::Deserializer& in) {
    auto options = in.ReadProperty<duckdb::ParquetOptionsSerialization>(100, "options");
    auto bound = duckdb::make_uniq<MultiFileBindData>();
    bound->file_list = duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(std::move(files));
    bound->multi_file_reader = duckdb::MultiFileReader::Create(function);
    bound->file_options = std::move(options.file_options);
    bound->interface = make_interface(options.parquet_options);
    bound->bind_data = bound->interface->InitializeBindData(
        *bound, duckdb::make_uniq<duckdb::ParquetFileReaderOptions>(options.parquet_options));
    in.ReadProperty(101, "reader_bind", bound->reader_bind);
    in.ReadProperty(102, "types", bound->types);
    in.ReadProperty(103, "names", bound->names);
    bound->columns = duckdb::MultiFileColumnDefinition::ColumnsFromNamesAndTypes(bound->names, bound->types);

    get = duckdb::make_uniq<duckdb::LogicalGet>(0, function, nullptr, bound->types, bound->names,
                                                function.get_virtual_columns(client, bound.get()));
    get->bind_data = std::move(bound);
    in.ReadProperty(104, "column_ids", get->GetMutableColumnIds());
    in.ReadProperty(105, "projection_ids", get->projection_ids);
    in.ReadProperty(106, "filters", get->table_filters);
  });
  get->ResolveOperatorTypes();
  return get;
}

Bytes serialize_text_scan(duckdb::LogicalGet& get) {
  get.function.serialize = nullptr;
  get.function.deserialize = nullptr;
  return serialize_plan(get);
}

OperatorPtr deserialize_text_scan(duckdb::ClientContext& client, ByteSpan scan, const std::vector<std::string>& paths) {
  OperatorPtr op = deserialize_plan(client, scan);
  auto& bound = op->Cast<duckdb::LogicalGet>().bind_data->Cast<MultiFileBindData>();
  const duckdb::vector<duckdb::OpenFileInfo> all = bound.file_list->GetAllFiles();
  if (std::ranges::equal(all, paths, {}, &duckdb::OpenFileInfo::path)) {
    return op;
  }

  // DuckDB fits the dialect to each file but the first, and only if there are several. So the first file stays first.
  duckdb::vector<duckdb::OpenFileInfo> files;
  if (std::ranges::count(paths, all[0].path) == 0) {
    files.push_back(all[0]);
    FileListReader::of(bound).skipped_file = all[0].path;
  }
  files.insert(files.end(), paths.begin(), paths.end());
  bound.file_list = duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(std::move(files));
  bound.initial_reader.reset();
  bound.union_readers.clear();
  return op;
}

}  // namespace merganser
