#include "scan/scan_kinds.h"

#include <filesystem>

#include "duck/urls.h"
#include "duckdb/common/multi_file/multi_file_reader.hpp"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "scan/parquet/parquet_scan.h"
#include "scan/shares/row_shares.h"
#include "planner/table_names.h"
#include "scan/text/text_scan.h"

namespace merganser {
namespace {

using duckdb::LogicalGet;
using duckdb::MultiFileBindData;

bool named(const LogicalGet& get, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, get.function.name) != 0;
}

bool reads_file_index(const LogicalGet& get) {
  return std::ranges::any_of(get.GetColumnIds(), [](const duckdb::ColumnIndex& column) {
    return column.GetPrimaryIndex() == duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_INDEX;
  });
}

std::optional<RangeStep> range_of(const LogicalGet& get) {
  std::vector<duckdb::hugeint_t> values;
  for (const duckdb::Value& value : get.parameters) {
    if (value.IsNull() || value.type() != LogicalType::BIGINT) return std::nullopt;
    values.emplace_back(value.GetValue<std::int64_t>());
  }
  if (values.size() == 1) values.insert(values.begin(), 0);
  if (values.size() == 2) values.emplace_back(1);
  if (values.size() != 3 || values[2] == 0) return std::nullopt;
  const duckdb::hugeint_t sign = values[2] > 0 ? 1 : -1;
  const duckdb::hugeint_t length = ((values[1] - values[0]) * sign) + (get.function.name == "range" ? 0 : 1);
  const duckdb::hugeint_t count = length <= 0 ? 0 : (length + (values[2] * sign) - 1) / (values[2] * sign);
  // Each share ends one step past its last value, which must not overflow.
  std::int64_t past_end = 0;
  if (count > INT64_MAX || !duckdb::Hugeint::TryCast(values[0] + (count * values[2]), past_end)) return std::nullopt;
  return RangeStep{.start = static_cast<std::int64_t>(values[0]),
                   .increment = static_cast<std::int64_t>(values[2]),
                   .count = static_cast<std::uint64_t>(count)};
}

// Such as "orders.parquet" or "orders (8 files)".
std::string files_label(const ScanSharing& sharing, const LogicalGet& get, const std::vector<FileShare>& files) {
  const std::string table = table_name(get, sharing.table_of);
  if (files.size() != 1) return std::format("{} ({} files)", table, files.size());
  const std::string file = std::filesystem::path(without_url_keys(files[0].path)).filename();
  return file.starts_with(table) ? file : table;
}

// The placement of a distributed table's rows, if the scan yields its keys.
std::optional<Placement> table_placement(const LogicalGet& get, const TableLayout& layout) {
  if (layout.hash_version != adapt::kHashVersion || layout.key_columns.empty()) return std::nullopt;
  Placement placement{.kind = Placement::Kind::kHashed, .keys = {}, .bucket_count = layout.bucket_count};
  for (const std::string& key : layout.key_columns) {
    std::vector<Column>& columns = placement.keys.emplace_back();
    for (Column column = 0; column < get.types.size(); ++column) {
      if (duckdb::StringUtil::CIEquals(scan_column_name(get, column).value_or(""), key)) columns.push_back(column);
    }
    if (columns.empty()) return std::nullopt;
  }
  return placement;
}

Fragment share_parquet(const ScanSharing& sharing, LogicalGet& get) {
  ParquetSurvey survey = survey_parquet(sharing.client, get);
  ScanStep step{.is_parquet = true, .scan = std::move(survey.scan)};
  step.table = files_label(sharing, get, survey.files);
  for (Column column = 0; column < get.types.size(); ++column) {
    step.columns.push_back({.name = scan_column_name(get, column), .bounds = bounds_of_all(survey.bounds, column)});
  }
  std::vector<std::string> paths;
  for (const FileShare& file : survey.files) {
    paths.push_back(file.path);
    step.rows += file.end_row;
  }
  Fragment fragment;
  const std::optional<TableLayout> layout =
      sharing.segments > 1 && sharing.layout_of ? sharing.layout_of(paths) : std::nullopt;
  if (const std::optional<Placement> placement = layout ? table_placement(get, *layout) : std::nullopt) {
    fragment.placement = *placement;
    step.shares.resize(sharing.segments);
    for (std::size_t i = 0; i < paths.size(); ++i) {
      const std::uint32_t bucket = layout->file_buckets[i] * (adapt::kBuckets / layout->bucket_count);
      step.shares[adapt::segment_of(bucket, sharing.segments, layout->bucket_count)].push_back(survey.files[i]);
    }
  } else {
    step.shares = share_rows(survey.files, survey.row_group_ends, sharing.segments);
  }
  step.sample = sample_shares(step.shares, survey.files, survey.row_group_ends);
  fragment.rows = {.least = get.table_filters.filters.empty() ? step.rows : 0, .most = step.rows};
  const std::string label = "Scan " + step.table;
  fragment.plan = make_step(std::move(step), get.types, label);
  return fragment;
}

Fragment share_text_files(const ScanSharing& sharing, LogicalGet& get) {
  const std::vector<FileShare> files = stamp_text_files(sharing.client, get);
  const bool stays_whole = files.size() <= 1 || get.bind_data->Cast<MultiFileBindData>().file_options.union_by_name;
  ScanStep step{.scan = serialize_text_scan(get), .rows = get.estimated_cardinality};
  step.shares = share_files(files, stays_whole ? 1 : sharing.segments);
  step.shares.resize(sharing.segments);
  step.table = files_label(sharing, get, files);
  const std::string label = "Scan " + step.table;
  return {.plan = make_step(std::move(step), get.types, label),
          .placement = stays_whole ? on_first_segment() : Placement{}};
}

}  // namespace

ScanKind scan_kind(const LogicalGet& get) {
  if (!get.children.empty()) {
    return named(get, {"unnest", "range", "generate_series", "json_each", "json_tree"}) && !get.ordinality_idx.IsValid()
               ? ScanKind::kForEachInput
               : ScanKind::kCoordinator;
  }
  if (get.ordinality_idx.IsValid() || get.extra_info.sample_options) return ScanKind::kCoordinator;
  if (named(get, {"range", "generate_series"})) return range_of(get) ? ScanKind::kRange : ScanKind::kCoordinator;
  if (dynamic_cast<const MultiFileBindData*>(get.bind_data.get()) == nullptr || reads_file_index(get)) {
    return ScanKind::kCoordinator;
  }
  if (named(get, {"read_parquet", "parquet_scan"})) {
    return can_ship_parquet(get) ? ScanKind::kParquet : ScanKind::kCoordinator;
  }
  const bool is_text = named(get, {"read_csv", "read_csv_auto", "read_json", "read_json_auto", "read_ndjson",
                                   "read_ndjson_auto", "read_json_objects", "read_ndjson_objects"});
  return is_text && can_ship_text_scan(get) ? ScanKind::kTextFiles : ScanKind::kCoordinator;
}

Fragment share_scan(const ScanSharing& sharing, OperatorPtr scan) {
  auto& get = scan->Cast<LogicalGet>();
  const ScanKind kind = scan_kind(get);
  if (kind == ScanKind::kParquet) return share_parquet(sharing, get);
  if (kind == ScanKind::kTextFiles) return share_text_files(sharing, get);
  const RangeStep range = range_of(get).value_or(RangeStep{});
  const Types types = get.types;
  return {.plan = make_step(range, types, "", std::move(scan)), .rows = {.least = range.count, .most = range.count}};
}

std::optional<std::string> scan_column_name(const LogicalGet& get, Column column) {
  const duckdb::ColumnIndex& index =
      get.GetColumnIds()[get.projection_ids.empty() ? column : get.projection_ids[column]];
  if (index.IsVirtualColumn() || index.HasChildren()) return std::nullopt;
  return get.names[index.GetPrimaryIndex()];
}

std::optional<std::string> partition_key(const LogicalGet& get, const std::string& column_name) {
  for (const auto& partition : get.bind_data->Cast<MultiFileBindData>().reader_bind.hive_partitioning_indexes) {
    if (duckdb::StringUtil::CIEquals(partition.value, column_name)) return partition.value;
  }
  return std::nullopt;
}

}  // namespace merganser
