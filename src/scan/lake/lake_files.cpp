#include "scan/lake/lake_files.h"

#include <format>
#include <numeric>

#include "duck/sql_text.h"
#include "duckdb/common/multi_file/multi_file_function.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "duckdb/planner/filter/list.hpp"
#include "exec/keys/key_batch.h"
#include "scan/shares/scan_names.h"

namespace merganser {
namespace {

using duckdb::LogicalGet;
using duckdb::MultiFileBindData;
using duckdb::Value;

constexpr const char* kStaysMark = "merganser_stays";
// The metadata is read once for each range of keys.
constexpr std::size_t kMostKeyRanges = 16;
constexpr std::size_t kFilesWorthARange = 4;

void for_each_lake_scan(OperatorPtr& plan, const std::function<void(LogicalGet&, MultiFileBindData&)>& visit) {
  for_each_operator(plan, [&](OperatorPtr& op) {
    if (auto* get = dynamic_cast<LogicalGet*>(op.get()); get != nullptr && is_lake_scan(*get)) {
      visit(*get, get->bind_data->Cast<MultiFileBindData>());
    }
  });
}

FileListPtr narrowed(duckdb::ClientContext& client, const MultiFileBindData& bound, const FileListPtr& files,
                     const duckdb::vector<duckdb::column_t>& columns, duckdb::TableFilterSet filters) {
  auto fewer = bound.multi_file_reader->DynamicFilterPushdown(client, *files, bound.file_options, bound.names,
                                                              bound.types, columns, filters);
  return fewer ? FileListPtr(std::move(fewer)) : files;
}

// An Iceberg list remembers which columns its first reader asked for. A filter on no column makes a new list of the
// same snapshot.
FileListPtr unread_iceberg_list(duckdb::ClientContext& client, const MultiFileBindData& bound,
                                const FileListPtr& files) {
  duckdb::TableFilterSet filters;
  filters.filters[0] = duckdb::make_uniq<duckdb::IsNotNullFilter>();
  return narrowed(client, bound, files, {bound.names.size()}, std::move(filters));
}

struct DeltaProbes : duckdb::ClientContextState {
  std::map<std::string, bool> has_field_ids;  // by table
};

// Delta's library fails on any filter if the schema has Parquet's field ids.
bool fails_to_filter(duckdb::ClientContext& client, const MultiFileBindData& bound, idx_t column) {
  duckdb::TableFilterSet filters;
  filters.filters[0] = duckdb::make_uniq<duckdb::ConstantFilter>(duckdb::ExpressionType::COMPARE_EQUAL,
                                                                 Value("0").DefaultCastAs(bound.types[column]));
  try {
    static_cast<void>(narrowed(client, bound, bound.file_list, {column}, std::move(filters))->GetFirstFile());
    return false;
  } catch (const std::exception& error) {
    if (std::string_view(error.what()).find("Duplicate field ID") == std::string_view::npos) {
      throw;
    }
    return true;
  }
}

// Where such a table does not also map its columns' names, the extension finds no column in any file, and yields NULLs.
void refuse_if_columns_are_lost(duckdb::ClientContext& client, const MultiFileBindData& bound) {
  duckdb::GlobalTableFunctionState unused;
  duckdb::MultiFileReaderData file(
      bound.interface->CreateReader(client, unused, bound.file_list->GetFirstFile(), 0, bound));
  file.reader->file_list_idx = 0;
  duckdb::vector<duckdb::ColumnIndex> columns;
  while (columns.size() < bound.names.size()) {
    columns.emplace_back(columns.size());
  }
  bound.multi_file_reader->InitializeReader(file, bound, bound.reader_bind.schema, columns, nullptr, client,
                                            *start_reading(client, bound, *bound.file_list, columns));
  if (file.reader->column_indexes.size() < file.reader->columns.size() &&
      std::ranges::count(bound.names, file.reader->columns[0].name) != 0) {
    throw duckdb::NotImplementedException(
        "The Delta table of \"%s\" has \"parquet.field.id\" in its schema and no column mapping. DuckDB's delta "
        "extension would read "
        "its columns as NULL. Write the table again with a schema that has no field ids.",
        file.reader->GetFileName());
  }
}

void guard_against_field_ids(duckdb::ClientContext& client, const LogicalGet& get, MultiFileBindData& bound) {
  auto& known = client.registered_state->GetOrCreate<DeltaProbes>("merganser_delta_probes")->has_field_ids;
  const std::string table =
      join({bound.names.begin(), bound.names.end()}) + (get.parameters.empty() ? "" : get.parameters[0].ToString());
  const auto column = std::ranges::find_if(
      bound.types, [](const LogicalType& type) { return type.IsNumeric() || has_ordered_prefix(type); });
  if (!known.contains(table)) {
    known.emplace(table, column != bound.types.end() && fails_to_filter(client, bound, column - bound.types.begin()));
  }
  if (known[table] && !bound.file_list->GetFirstFile().path.empty()) {
    refuse_if_columns_are_lost(client, bound);
    bound.file_options.custom_options["pushdown_filters"] = Value("none");
  }
}

class FileWithNoColumn : public duckdb::BaseFileReader {
 public:
  using BaseFileReader::BaseFileReader;

  bool TryInitializeScan(duckdb::ClientContext& /*client*/, duckdb::GlobalTableFunctionState& /*shared*/,
                         duckdb::LocalTableFunctionState& /*own*/) override {
    return false;
  }
  duckdb::AsyncResult Scan(duckdb::ClientContext& /*client*/, duckdb::GlobalTableFunctionState& /*shared*/,
                           duckdb::LocalTableFunctionState& /*own*/, DataChunk& /*out*/) override {
    return duckdb::SourceResultType::FINISHED;
  }
  [[nodiscard]] std::string GetReaderType() const override { return "Parquet"; }
};

// The extension adds the columns that equality deletes compare. So it is asked to read none, and we see what it adds.
bool has_equality_deletes(duckdb::ClientContext& client, MultiFileBindData& bound) {
  const FileListPtr files = unread_iceberg_list(client, bound, bound.file_list);
  if (files->GetFirstFile().path.empty()) {  // An Iceberg list never says that it is empty.
    return false;
  }
  const duckdb::shared_ptr<duckdb::BaseFileReader> nothing =
      duckdb::make_shared_ptr<FileWithNoColumn>(files->GetFirstFile());
  nothing->file_list_idx = 0;
  duckdb::MultiFileReaderData file(nothing);
  bound.multi_file_reader->InitializeReader(file, bound, bound.reader_bind.schema, {}, nullptr, client,
                                            *start_reading(client, bound, *files, {}));
  if (file.expressions.empty()) {
    bound.file_list = files;  // It has read the other deletes by now.
  }
  return !file.expressions.empty();
}

const char* reason_to_stay(duckdb::ClientContext& client, LogicalGet& get, MultiFileBindData& bound) {
  const auto is_row_id = [](const duckdb::ColumnIndex& column) {
    return column.IsVirtualColumn() && !column.IsEmptyColumn() &&
           column.GetPrimaryIndex() != duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILENAME;
  };
  if (std::ranges::any_of(get.GetColumnIds(), is_row_id) || get.named_parameters.contains("file_row_number")) {
    return "row numbers";
  }
  if (get.named_parameters.contains("encryption_config")) {
    return "encrypted files";
  }
  bound.file_list = filtered_files(client, get);
  for (const duckdb::OpenFileInfo& file : bound.file_list->Files()) {
    if (file.extended_info && file.extended_info->options.contains("inlined_data")) {
      return "rows that lie in its catalog";
    }
    if (file.extended_info && file.extended_info->options.contains("encryption_key")) {
      return "encrypted files";
    }
  }
  return get.function.name == "iceberg_scan" && has_equality_deletes(client, bound) ? "equality deletes" : nullptr;
}

// Returns NULL for a type whose word is not the value itself.
Value key_of_word(std::int64_t word, const LogicalType& type) {
  using enum duckdb::LogicalTypeId;
  constexpr std::array kPlain{TINYINT, SMALLINT, INTEGER, BIGINT, DATE, TIMESTAMP, TIMESTAMP_TZ};
  return std::ranges::count(kPlain, type.id()) != 0 ? Value::Numeric(type, word) : Value();
}

// The text that a prefix word stands for, up to its first byte that is not ASCII.
std::string ascii_start_of(std::int64_t word) {
  std::string text;
  for (int shift = 48; shift >= 0; shift -= 8) {
    const auto byte = static_cast<std::uint8_t>(word >> shift);
    if (byte == 0 || byte > INT8_MAX) {
      break;
    }
    text += static_cast<char>(byte);
  }
  return text;
}

// A text above all that have this prefix word, or NULL.
Value text_above(std::int64_t word) {
  std::string text = ascii_start_of(word);
  if (text.empty() || text.back() == INT8_MAX) {
    return Value();
  }
  ++text.back();
  return {text};
}

// Null if the range cannot be put as a filter.
duckdb::unique_ptr<duckdb::TableFilter> filter_of_range(WordRange keys, const LogicalType& type) {
  const bool is_text = has_ordered_prefix(type);
  const Value least = is_text ? Value(ascii_start_of(keys.min)) : key_of_word(keys.min, type);
  const Value greatest = is_text ? text_above(keys.max) : key_of_word(keys.max, type);
  if (least.IsNull() || greatest.IsNull()) {
    return nullptr;
  }
  auto both = duckdb::make_uniq<duckdb::ConjunctionAndFilter>();
  both->child_filters.push_back(
      duckdb::make_uniq<duckdb::ConstantFilter>(duckdb::ExpressionType::COMPARE_GREATERTHANOREQUALTO, least));
  both->child_filters.push_back(
      duckdb::make_uniq<duckdb::ConstantFilter>(duckdb::ExpressionType::COMPARE_LESSTHANOREQUALTO, greatest));
  return both;
}

// Cuts the sorted keys at their widest gaps.
std::vector<WordRange> ranges_around(const std::vector<std::int64_t>& keys, std::size_t most_ranges) {
  std::vector<std::size_t> cuts(keys.size() - 1);
  std::iota(cuts.begin(), cuts.end(), 1);
  const auto gap_before = [&](std::size_t i) { return WordRange{.min = keys[i - 1], .max = keys[i]}.span(); };
  std::erase_if(cuts, [&](std::size_t i) { return gap_before(i) <= 1; });
  std::ranges::sort(cuts, std::greater(), gap_before);
  cuts.resize(std::min(cuts.size(), most_ranges - 1));
  cuts.push_back(keys.size());
  std::ranges::sort(cuts);
  std::vector<WordRange> ranges;
  ranges.reserve(cuts.size());
  for (std::size_t first = 0; const std::size_t end : cuts) {
    ranges.push_back({.min = keys[std::exchange(first, end)], .max = keys[end - 1]});
  }
  return ranges;
}

}  // namespace

bool is_lake_scan(const LogicalGet& get) {
  return calls_one_of(get, {"delta_scan", "iceberg_scan", "ducklake_scan"}) &&
         dynamic_cast<const MultiFileBindData*>(get.bind_data.get()) != nullptr;
}

bool stays_with_extension(const LogicalGet& get) { return get.named_parameters.contains(kStaysMark); }

duckdb::TableFilterSet filters_by_place(const LogicalGet& get) {
  duckdb::TableFilterSet filters;
  for (const auto& [column, filter] : get.table_filters.filters) {
    const auto found = std::ranges::find(get.GetColumnIds(), column,
                                         [](const duckdb::ColumnIndex& id) { return id.GetPrimaryIndex(); });
    filters.filters[found - get.GetColumnIds().begin()] = filter->Copy();
  }
  return filters;
}

FileListPtr filtered_files(duckdb::ClientContext& client, const LogicalGet& get) {
  const auto& bound = get.bind_data->Cast<MultiFileBindData>();
  duckdb::vector<duckdb::column_t> columns;
  columns.reserve(get.GetColumnIds().size());
  for (const duckdb::ColumnIndex& column : get.GetColumnIds()) {
    columns.push_back(column.GetPrimaryIndex());
  }
  return narrowed(client, bound, bound.file_list, columns, filters_by_place(get));
}

std::vector<FileListPtr> files_with_keys(duckdb::ClientContext& client, const LogicalGet& get, const FileListPtr& files,
                                         Column column, const KeyFilterSpec& filter) {
  const std::optional<WordRange> bounds = filter.bounds ? filter.bounds : filter.prefix_bounds;
  if (!bounds || filter.keeps_nulls) {
    return {files};
  }
  const duckdb::column_t id =
      get.GetColumnIds()[mapped_columns(get.projection_ids, get.GetColumnIds().size())[column]].GetPrimaryIndex();
  const auto within = [&](WordRange keys) {
    duckdb::TableFilterSet filters;
    filters.filters[0] = filter_of_range(keys, get.types[column]);
    return filters.filters[0]
               ? narrowed(client, get.bind_data->Cast<MultiFileBindData>(), files, {id}, std::move(filters))
               : files;
  };
  const FileListPtr in_bounds = within(*bounds);
  const std::size_t most_ranges =
      std::min<std::size_t>(kMostKeyRanges, in_bounds->GetTotalFileCount() / kFilesWorthARange);
  if (filter.in_list.size() < 2 || most_ranges < 2) {
    return {in_bounds};
  }
  std::vector<FileListPtr> lists;
  std::ranges::transform(ranges_around(filter.in_list, most_ranges), std::back_inserter(lists), within);
  return lists;
}

std::unique_ptr<duckdb::MultiFileGlobalState> start_reading(duckdb::ClientContext& client,
                                                            const MultiFileBindData& bound,
                                                            duckdb::MultiFileList& files,
                                                            const duckdb::vector<duckdb::ColumnIndex>& columns) {
  auto state = std::make_unique<duckdb::MultiFileGlobalState>(files);
  state->multi_file_reader_state = bound.multi_file_reader->InitializeGlobalState(
      client, bound.file_options, bound.reader_bind, files, bound.reader_bind.schema, columns);
  return state;
}

// Each call of delta_scan finds the newest snapshot anew. A catalog's table has its transaction's, and the data folder
// names an Iceberg table's metadata file once for the statement.
LakeScans::LakeScans(duckdb::ClientContext& client, OperatorPtr& plan) : client_(client) {
  std::vector<const LogicalGet*> calls;
  for_each_lake_scan(plan, [&](LogicalGet& get, MultiFileBindData& bound) {
    if (get.function.name == "delta_scan") {
      const auto same = std::ranges::find_if(calls, [&](const LogicalGet* other) {
        return !get.parameters.empty() && other->parameters == get.parameters &&
               other->named_parameters == get.named_parameters;
      });
      if (same != calls.end() && ((*same)->names != get.names || (*same)->returned_types != get.returned_types)) {
        throw duckdb::IOException("The columns of %s changed while the statement was bound. Run it again.",
                                  get.parameters[0].ToString());
      }
      bound.file_list = same == calls.end() ? bound.file_list : unfiltered_.at((*same)->table_index);
      calls.push_back(&get);
      guard_against_field_ids(client, get, bound);
    }
    unfiltered_[get.table_index] = bound.file_list;
  });
}

std::vector<std::string> LakeScans::settle(OperatorPtr& plan) const {
  std::vector<std::string> staying;
  for_each_lake_scan(plan, [&](LogicalGet& get, MultiFileBindData& bound) {
    if (const char* reason = reason_to_stay(client_, get, bound)) {
      get.named_parameters[kStaysMark] = Value::BOOLEAN(true);
      staying.push_back(std::format("{}, for its {}", get.function.name, reason));
    } else if (const auto whole = unfiltered_.find(get.table_index); whole != unfiltered_.end()) {
      get.extra_info.total_files =
          (get.table_filters.filters.empty() ? bound.file_list : whole->second)->GetTotalFileCount();
    }
  });
  return staying;
}

}  // namespace merganser
