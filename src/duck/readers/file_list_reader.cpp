#include "duck/readers/file_list_reader.h"

#include <algorithm>
#include <mutex>

#include "duck/exact_cast.h"
#include "duck/readers/text_binding.h"
#include "duck/readers/text_values.h"
#include "duck/sql_text.h"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/common/multi_file/multi_file_function.hpp"
#include "duckdb/common/type_visitor.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"
#include "duckdb/planner/filter/list.hpp"

namespace merganser {
namespace {

using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::MultiFileColumnDefinition;
using duckdb::MultiFileList;
using duckdb::MultiFileOptions;
using duckdb::OpenFileInfo;
using FileList = duckdb::unique_ptr<MultiFileList>;

// DuckDB's own code for partitions takes every folder with a '=' for one, so it is shown these paths.
class DisguisedFiles : public duckdb::SimpleMultiFileList {
 public:
  DisguisedFiles(const MultiFileList& files, const PartitionTypes& partitions)
      : SimpleMultiFileList(disguise(files.GetAllFiles(), partitions)) {
    for (idx_t i = 0; const OpenFileInfo& file : files.GetAllFiles()) {
      if (const std::string& shown = paths[i++].path; shown != file.path) {
        real_.emplace(shown, file);
      }
    }
  }

  // `keep` is given a list and its options, and returns the files that pass a filter, or null for all.
  template <class Keep>
  static FileList prune(const MultiFileList& files, MultiFileOptions options, const Keep& keep) {
    if (!options.hive_partitioning) {
      return keep(files, options);
    }
    const DisguisedFiles disguised(files, options.hive_types_schema);
    if (disguised.real_.empty()) {
      return keep(files, options);
    }
    options.filename = false;
    const FileList kept = keep(disguised, options);
    if (!kept) {
      return nullptr;
    }
    duckdb::vector<OpenFileInfo> result = kept->GetAllFiles();
    for (OpenFileInfo& file : result) {
      if (const auto found = disguised.real_.find(file.path); found != disguised.real_.end()) {
        file = found->second;
      }
    }
    return duckdb::make_uniq<duckdb::SimpleMultiFileList>(std::move(result));
  }

 private:
  static duckdb::vector<OpenFileInfo> disguise(duckdb::vector<OpenFileInfo> files, const PartitionTypes& partitions) {
    for (OpenFileInfo& file : files) {
      file.path = with_only_partitions(file.path, partitions);
    }
    return files;
  }

  std::map<std::string, OpenFileInfo> real_;
};

// A comparison of integers means the same at any width, and in the file's own type it can skip row groups.
bool compares_with_constants(const duckdb::TableFilter& filter) {
  using enum duckdb::TableFilterType;
  switch (filter.filter_type) {
    case CONJUNCTION_AND:
    case CONJUNCTION_OR:
      return std::ranges::all_of(static_cast<const duckdb::ConjunctionFilter&>(filter).child_filters,
                                 [](const auto& child) { return compares_with_constants(*child); });
    case OPTIONAL_FILTER:
      return compares_with_constants(*filter.Cast<duckdb::OptionalFilter>().child_filter);
    default:
      return filter.filter_type == CONSTANT_COMPARISON || filter.filter_type == IN_FILTER;
  }
}

bool is_guessed_number(const LogicalType& type) { return type == LogicalType::BIGINT || type == LogicalType::DOUBLE; }

// How one file gives a column of the table.
struct Source {
  LogicalType type;
  ValueCast cast;  // empty if DuckDB maps the column
};

Source source_of(duckdb::ClientContext& client, const duckdb::MultiFileBindData& scan, duckdb::BaseFileReader& file,
                 idx_t column, idx_t local_column) {
  const MultiFileColumnDefinition& stored = file.columns[local_column];
  const FileListReader& reader = FileListReader::of(scan);
  const LogicalType& type = scan.types[column];
  if (!reader.notations.empty()) {
    return {as_text(type), text_cast(client, file, local_column, file.UseCastMap() ? reader.notations[column] : "j")};
  }
  if (reader.guessed_columns.contains(column) && duckdb::TypeVisitor::Contains(type, is_guessed_number)) {
    const auto to_text = [](const LogicalType& part) { return is_guessed_number(part) ? LogicalType::VARCHAR : part; };
    return {duckdb::TypeVisitor::VisitReplace(type, to_text), text_cast(client, file, local_column, "g")};
  }
  // Whoever names the types has asked for the casts.
  if (stored.type == type || file.UseCastMap() || !scan.reader_bind.schema.empty() || !scan.table_columns.empty()) {
    return {};
  }
  return {stored.type, exact_cast(client, file.GetFileName(), stored.name)};
}

// `output` counts the scan's columns. Only Parquet's reader takes filters, and it tests them on what it has cast.
void add_cast(duckdb::MultiFileReaderData& file, idx_t output, const LogicalType& type, const Source& source,
              const duckdb::TableFilter* filter) {
  auto& expression = file.expressions[output];
  const idx_t read = expression->Cast<duckdb::BoundReferenceExpression>().index;
  expression = cast_values(duckdb::make_uniq<duckdb::BoundReferenceExpression>(source.type, filter ? 0 : read), type,
                           source.cast);
  if (filter == nullptr) {
    return;
  }
  duckdb::BaseFileReader& reader = *file.reader;
  if (!reader.filters) {
    reader.filters = duckdb::make_uniq<duckdb::TableFilterSet>();
  }
  reader.filters->filters[read] = filter->Copy();
  reader.expression_map[reader.column_indexes[read].GetPrimaryIndex()] =
      std::exchange(expression, duckdb::make_uniq<duckdb::BoundReferenceExpression>(type, read));
}

struct Listings : duckdb::ClientContextState {
  static Listings& of(duckdb::ClientContext& client) {
    return *client.registered_state->GetOrCreate<Listings>("merganser_listings");
  }

  std::map<std::string, duckdb::vector<OpenFileInfo>> files;
};

duckdb::unique_ptr<duckdb::MultiFileReader> make_file_list_reader(const duckdb::TableFunction& /*function*/) {
  return duckdb::make_uniq<FileListReader>();
}

}  // namespace

struct FileListReader::FileTypes {
  std::mutex mutex;  // DuckDB opens the files on several threads.
  std::map<std::string, duckdb::child_list_t<LogicalType>> by_path;
};

// DuckDB would list a file's folder once for each name in which quote_path() has escaped something.
duckdb::shared_ptr<MultiFileList> FileListReader::CreateFileList(duckdb::ClientContext& client, const Names& patterns,
                                                                 const duckdb::FileGlobInput& glob) {
  if (const auto& listed = Listings::of(client).files; patterns.size() == 1 && listed.contains(patterns[0])) {
    return duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(listed.at(patterns[0]));
  }
  duckdb::vector<OpenFileInfo> files;
  if (std::ranges::any_of(patterns, duckdb::FileSystem::HasGlob)) {
    for (const std::string& pattern : patterns) {
      const std::optional<std::string> path = only_match_of(pattern);
      if (!path || !path->starts_with('/') || !duckdb::FileSystem::GetFileSystem(client).FileExists(*path)) {
        break;
      }
      files.emplace_back(*path);
    }
  }
  if (files.empty() || files.size() < patterns.size()) {
    return MultiFileReader::CreateFileList(client, patterns, glob);
  }
  return duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(std::move(files));
}

bool FileListReader::ParseOption(const std::string& key, const duckdb::Value& value, MultiFileOptions& options,
                                 duckdb::ClientContext& client) {
  has_options_ = true;
  if (key == kPartitionsOption) {
    partitions_are_settled_ = true;
    return MultiFileReader::ParseOption("hive_types", value, options, client);
  }
  if (key == kFileExtrasOption && !value.IsNull()) {
    std::ranges::transform(duckdb::ListValue::GetChildren(value), std::back_inserter(given_extras_), extras_from_item);
    return true;
  }
  if (key != kNotationsOption) {
    return MultiFileReader::ParseOption(key, value, options, client);
  }
  if (value.IsNull()) {
    return true;
  }
  for (const duckdb::Value& notation : duckdb::ListValue::GetChildren(value)) {
    notations.push_back(notation.ToString());
  }
  return true;
}

bool FileListReader::Bind(MultiFileOptions& options, MultiFileList& files, Types& /*types*/, Names& /*names*/,
                          duckdb::MultiFileReaderBindData& /*bound*/) {
  if (!given_extras_.empty()) {
    if (given_extras_.size() != files.GetTotalFileCount()) {
      throw duckdb::BinderException("%s needs one entry for each file", kFileExtrasOption);
    }
    std::map<std::string, FileExtras> by_path;
    for (std::size_t i = 0; const OpenFileInfo& file : files.Files()) {
      by_path.emplace(file.path, std::move(given_extras_[i++]));
    }
    given_extras_.clear();
    extras = std::make_shared<const std::map<std::string, FileExtras>>(std::move(by_path));
  }
  // A copy of a plan is bound again with the options that the first binding left, and parses none.
  partitions_are_settled_ |= !has_options_ && !options.auto_detect_hive_partitioning;
  given_options_ = options;
  options.hive_types_autocast = false;
  if (options.union_by_name) {
    file_types_ = std::make_shared<FileTypes>();
  }
  return false;
}

duckdb::shared_ptr<duckdb::BaseFileReader> FileListReader::CreateReader(duckdb::ClientContext& client,
                                                                        const OpenFileInfo& file,
                                                                        duckdb::BaseFileReaderOptions& format_options,
                                                                        const MultiFileOptions& options,
                                                                        duckdb::MultiFileReaderInterface& format) {
  auto reader = MultiFileReader::CreateReader(client, file, format_options, options, format);
  if (file_types_) {
    const std::scoped_lock lock(file_types_->mutex);
    auto& stored = file_types_->by_path[file.path];
    for (const MultiFileColumnDefinition& column : reader->GetColumns()) {
      stored.emplace_back(column.name, column.type);
    }
  }
  return reader;
}

void FileListReader::widen_types(const MultiFileList& files, Types& types, const Names& names) {
  duckdb::case_insensitive_map_t<LogicalType> widest;
  const std::shared_ptr<FileTypes> file_types = std::move(file_types_);
  for (const OpenFileInfo& file : files.Files()) {
    for (const auto& [name, type] : file_types->by_path[file.path]) {
      LogicalType& known = widest.try_emplace(name, type).first->second;
      known = wider_type(known, type);
    }
  }
  for (idx_t i = 0; i < names.size(); ++i) {
    types[i] = widest.try_emplace(names[i], types[i]).first->second;
  }
}

// Afterwards hive_types_schema lists exactly the partition columns, and it travels with the plan.
void FileListReader::choose_partitions(MultiFileOptions& options, const MultiFileList& files,
                                       const Names& names) const {
  std::vector<std::string> paths;
  for (const OpenFileInfo& file : files.Files()) {
    paths.push_back(file.path);
  }
  PartitionTypes found = partition_types(paths);
  // A folder that merely holds the files must not overwrite one of their columns.
  for (const std::string& column : columns_above(paths, /*far_only=*/!given_options_.auto_detect_hive_partitioning)) {
    if (std::ranges::any_of(names, [&](const auto& name) { return duckdb::StringUtil::CIEquals(name, column); })) {
      found.erase(column);
    }
  }
  for (const auto& [column, type] : found) {
    options.hive_types_schema.emplace(column, given_options_.hive_types_autocast ? type : LogicalType::VARCHAR);
  }
}

void FileListReader::BindOptions(MultiFileOptions& options, MultiFileList& files, Types& types, Names& names,
                                 duckdb::MultiFileReaderBindData& bound) {
  if (file_types_) {
    widen_types(files, types, names);
  }
  if (!notations.empty() && notations.size() != names.size()) {
    throw duckdb::BinderException("%s needs one entry for each column", kNotationsOption);
  }
  if (options.hive_partitioning && !partitions_are_settled_) {
    choose_partitions(options, files, names);
  }
  options.auto_detect_hive_partitioning = false;
  options.hive_partitioning = !options.hive_types_schema.empty();
  if (!options.hive_partitioning) {
    return MultiFileReader::BindOptions(options, files, types, names, bound);
  }
  DisguisedFiles disguised(files, options.hive_types_schema);
  MultiFileReader::BindOptions(options, disguised, types, names, bound);
}

FileList FileListReader::ComplexFilterPushdown(duckdb::ClientContext& client, MultiFileList& files,
                                               const MultiFileOptions& options, duckdb::MultiFilePushdownInfo& info,
                                               duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& filters) {
  return DisguisedFiles::prune(files, options, [&](const MultiFileList& list, const MultiFileOptions& list_options) {
    return list.ComplexFilterPushdown(client, list_options, info, filters);
  });
}

FileList FileListReader::DynamicFilterPushdown(duckdb::ClientContext& client, const MultiFileList& files,
                                               const MultiFileOptions& options, const Names& names, const Types& types,
                                               const duckdb::vector<duckdb::column_t>& column_ids,
                                               duckdb::TableFilterSet& filters) {
  return DisguisedFiles::prune(files, options, [&](const MultiFileList& list, const MultiFileOptions& list_options) {
    return list.DynamicFilterPushdown(client, list_options, names, types, column_ids, filters);
  });
}

duckdb::ReaderInitializeType FileListReader::InitializeReader(duckdb::MultiFileReaderData& file,
                                                              const duckdb::MultiFileBindData& scan,
                                                              const Columns& columns, const ColumnIds& column_ids,
                                                              duckdb::optional_ptr<duckdb::TableFilterSet> filters,
                                                              duckdb::ClientContext& client,
                                                              duckdb::MultiFileGlobalState& state) {
  duckdb::BaseFileReader& reader = *file.reader;
  if (!notations.empty()) {
    allow_mixed_line_ends(client, reader);
  }
  const auto& partitions = scan.reader_bind.hive_partitioning_indexes;
  duckdb::case_insensitive_map_t<MultiFileColumnDefinition*> stored;
  for (MultiFileColumnDefinition& column : reader.columns) {
    stored.emplace(column.name, &column);
  }

  // What DuckDB is asked to map: the columns in the file's own types, and only the filters that suit those.
  Columns asked_columns = columns;
  ColumnIds asked_ids = column_ids;
  duckdb::TableFilterSet asked_filters;
  std::map<idx_t, Source> sources;
  const auto filter_on = [&](idx_t output) {
    return filters && filters->filters.contains(output) ? filters->filters.at(output).get() : nullptr;
  };
  for (idx_t output = 0; output < column_ids.size(); ++output) {
    const idx_t id = column_ids[output].GetPrimaryIndex();
    const duckdb::TableFilter* filter = filter_on(output);
    if (filter != nullptr) {
      asked_filters.filters[output] = filter->Copy();
    }
    if (id >= columns.size() || scan.reader_bind.filename_idx == id) {
      continue;
    }
    const LogicalType& type = columns[id].type;
    const auto found = stored.find(columns[id].name);
    if (const auto partition = std::ranges::find(partitions, id, &duckdb::HivePartitioningIndex::index);
        partition != partitions.end()) {
      const std::string value = partition_values(reader.GetFileName())[partition->value];
      file.constant_map.Add(duckdb::MultiFileGlobalIndex(output),
                            duckdb::HivePartitioning::GetValue(client, partition->value, value, type));
    } else if (found == stored.end()) {
      // DuckDB cannot test a field of the NULL that stands for a missing struct, except as an expression.
      if (filter == nullptr || !type.IsNested() || !scan.reader_bind.schema.empty()) {
        continue;
      }
      asked_filters.filters[output] =
          duckdb::make_uniq<duckdb::ExpressionFilter>(filter->ToExpression(duckdb::BoundReferenceExpression(type, 0)));
    } else if (Source source = source_of(client, scan, reader, id, found->second - reader.columns.data());
               source.cast) {
      if (filter != nullptr && type.IsIntegral() && source.type.IsIntegral() && compares_with_constants(*filter)) {
        continue;
      }
      // With no children listed, DuckDB hands a struct over as it is.
      asked_columns[id] = MultiFileColumnDefinition(columns[id].name, source.type);
      // JSON's reader makes whatever type it is told that the file has.
      if (!reader.UseCastMap() && found->second->type != source.type) {
        *found->second = asked_columns[id];
      }
      asked_ids[output] = duckdb::ColumnIndex(id);
      asked_filters.filters.erase(output);
      sources.emplace(output, std::move(source));
    }
  }

  duckdb::MultiFileReaderBindData without_partitions;
  without_partitions.filename_idx = scan.reader_bind.filename_idx;
  // DuckDB takes the column file_index from the reader's place in the list, which differs from segment to segment.
  const duckdb::optional_idx place_in_list = reader.file_list_idx;
  if (const FileExtras* known = extras_of(reader.GetFileName())) {
    reader.file_list_idx = known->number;
    reader.deletion_filter = filter_of_deleted_rows(*known);
  }
  FinalizeBind(file, scan.file_options, without_partitions, asked_columns, asked_ids, client, nullptr);
  reader.file_list_idx = place_in_list;
  if (reader.GetFileName() == skipped_file ||
      CreateMapping(client, file, asked_columns, asked_ids, &asked_filters, state.file_list, scan.reader_bind,
                    scan.virtual_columns) == duckdb::ReaderInitializeType::SKIP_READING_FILE) {
    file.reader.reset();  // DuckDB would keep every skipped file open until the scan ends.
    return duckdb::ReaderInitializeType::SKIP_READING_FILE;
  }
  for (const auto& [output, source] : sources) {
    add_cast(file, output, columns[column_ids[output].GetPrimaryIndex()].type, source, filter_on(output));
  }
  return duckdb::ReaderInitializeType::INITIALIZED;
}

// DuckDB would wrap the errors of our casts, which name the file already, in words meant for its own.
void FileListReader::FinalizeChunk(duckdb::ClientContext& client, const duckdb::MultiFileBindData& scan,
                                   duckdb::BaseFileReader& reader, const duckdb::MultiFileReaderData& file,
                                   duckdb::DataChunk& in, duckdb::DataChunk& out, duckdb::ExpressionExecutor& executor,
                                   duckdb::optional_ptr<duckdb::MultiFileReaderGlobalState> state) {
  const auto is_ours = [](const auto* column) { return column->type == duckdb::ExpressionType::BOUND_FUNCTION; };
  if (std::ranges::any_of(executor.expressions, is_ours)) {
    return executor.Execute(in, out);
  }
  MultiFileReader::FinalizeChunk(client, scan, reader, file, in, out, executor, state);
}

duckdb::unique_ptr<duckdb::MultiFileReader> FileListReader::Copy() const {
  return duckdb::make_uniq<FileListReader>(*this);
}

const FileExtras* FileListReader::extras_of(const std::string& path) const {
  return extras ? &extras->at(path) : nullptr;
}

FileListReader& FileListReader::of(const duckdb::MultiFileBindData& scan) {
  return dynamic_cast<FileListReader&>(*scan.multi_file_reader);
}

void remember_listing(const std::string& name, duckdb::vector<OpenFileInfo> files, duckdb::ClientContext& client) {
  Listings::of(client).files[name] = std::move(files);
}

void install_file_list_reader(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader loader(database, "merganser");
  for (const std::string name :
       {"read_parquet", "parquet_scan", "read_csv", "read_csv_auto", "read_json", "read_json_auto", "read_ndjson",
        "read_ndjson_auto", "read_json_objects", "read_json_objects_auto", "read_ndjson_objects"}) {
    for (duckdb::TableFunction& function : loader.GetTableFunction(name).functions.functions) {
      function.get_multi_file_reader = make_file_list_reader;
      function.named_parameters[kPartitionsOption] = LogicalType::ANY;
      if (name.starts_with("read_csv")) {
        correct_csv_binding(function);
      }
      if (function.named_parameters.contains("map_inference_threshold")) {
        correct_json_binding(function);
      }
    }
  }
}

}  // namespace merganser
