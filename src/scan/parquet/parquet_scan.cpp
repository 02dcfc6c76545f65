#include "scan/parquet/parquet_scan.h"

#include "duck/readers/file_list_reader.h"
#include "duck/readers/partitions.h"
#include "duck/readers/shipped_scans.h"
#include "duckdb/common/hive_partitioning.hpp"
#include "scan/parquet/parquet_share_reader.h"
#include "scan/parquet/parquet_survey.h"
#include "scan/shares/row_shares.h"
#include "scan/shares/scan_names.h"

namespace merganser {
namespace {

using duckdb::LogicalGet;
using duckdb::MultiFileBindData;

// Ends before the first file that another segment has taken, so that file is never opened here.
class UntakenFiles : public duckdb::SimpleMultiFileList {
 public:
  UntakenFiles(duckdb::vector<duckdb::OpenFileInfo> files, RowClaims claims)
      : SimpleMultiFileList(std::move(files)), claims_(std::move(claims)) {}

 protected:
  [[nodiscard]] duckdb::OpenFileInfo GetFile(idx_t i) const override {
    return i < paths.size() && claims_.has_file(ParquetShare::place_of(paths[i])) ? paths[i] : duckdb::OpenFileInfo();
  }

 private:
  RowClaims claims_;
};

bool can_share_parquet(const LogicalGet& get) {
  if (!reads_files_with(get, {"read_parquet", "parquet_scan"})) {
    return false;
  }
  const auto& bound = get.bind_data->Cast<MultiFileBindData>();
  // Encryption keys stay on the coordinator, and COPY FROM maps columns by position.
  return bound.reader_bind.schema.empty() && bound.table_columns.empty() &&
         !get.named_parameters.contains("encryption_config");
}

// The placement of a distributed table's rows, if the scan yields its keys.
std::optional<Placement> table_placement(const LogicalGet& get, const TableLayout& layout) {
  if (layout.hash_version != adapt::kHashVersion || layout.key_columns.empty()) {
    return std::nullopt;
  }
  Placement placement{.kind = Placement::Kind::kHashed, .keys = {}, .bucket_count = layout.bucket_count};
  for (const std::string& key : layout.key_columns) {
    std::vector<Column>& columns = placement.keys.emplace_back();
    for (Column column = 0; column < get.types.size(); ++column) {
      if (duckdb::StringUtil::CIEquals(scan_column_name(get, column).value_or(""), key)) {
        columns.push_back(column);
      }
    }
    if (columns.empty()) {
      return std::nullopt;
    }
  }
  return placement;
}

// Returns null if the row groups are too few for a sample to be cheap.
std::shared_ptr<ScanStep> sample_of(const ScanStep& whole, const ParquetSurvey& survey) {
  ScanStep sample{.scan = whole.scan, .shares = sample_shares(whole.shares, survey.files, survey.row_group_ends)};
  for (const FileShare& stretch : std::views::join(sample.shares)) {
    sample.rows += stretch.end_row - stretch.first_row;
  }
  return sample.rows > 0 ? std::make_shared<ScanStep>(std::move(sample)) : nullptr;
}

SharedScan share_parquet(const ScanSharing& sharing, LogicalGet& get) {
  ParquetSurvey survey = survey_parquet(sharing.client, get);
  SharedScan shared{
      .step = {.scan = std::move(survey.scan), .table = files_label(get, survey.files, sharing.table_of)}};
  ScanStep& step = shared.step;
  std::vector<std::string> paths;
  std::ranges::transform(survey.files, std::back_inserter(paths), &FileShare::path);
  const std::optional<TableLayout> layout =
      sharing.segments > 1 && sharing.layout_of ? sharing.layout_of(paths) : std::nullopt;
  if (const std::optional<Placement> placement = layout ? table_placement(get, *layout) : std::nullopt) {
    shared.placement = *placement;
    step.shares = share_buckets(survey.files, *layout, sharing.fixed_weights());
  } else {
    step.shares = share_rows(survey.files, survey.row_group_ends, sharing.weights);
  }
  describe_shared_scan(get, survey, shared);
  return shared;
}

// Takes the files out of the list whose folder has a key that the filter rejects.
void skip_partitions(duckdb::ClientContext& client, MultiFileBindData& bound, const std::string& key,
                     const LogicalType& type, KeyFilter& filter, const ParquetShare& share) {
  duckdb::vector<duckdb::OpenFileInfo> files = bound.file_list->GetAllFiles();
  std::erase_if(files, [&](const duckdb::OpenFileInfo& file) {
    const std::map<std::string, std::string> folders = partition_values(file.path);
    const auto folder = folders.find(key);
    if (folder == folders.end()) {
      return false;
    }
    const duckdb::Value value = duckdb::HivePartitioning::GetValue(client, key, folder->second, type);
    const FileShare& rows = share.rows_of(file);
    return filter.removes_file(value, rows.end_row - rows.first_row);
  });
  bound.file_list = duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(std::move(files));
}

// A filter on a column that some file stores as another type is tested only after the reader, so it needs the values.
duckdb::case_insensitive_set_t unread_names(const LogicalGet& get, const std::vector<Column>& unread) {
  duckdb::case_insensitive_set_t names;
  for (const Column column : unread) {
    const Column id = mapped_columns(get.projection_ids, get.GetColumnIds().size())[column];
    const std::optional<std::string> name = scan_column_name(get, column);
    if (name && !get.table_filters.filters.contains(get.GetColumnIds()[id].GetPrimaryIndex())) {
      names.insert(*name);
    }
  }
  return names;
}

std::shared_ptr<const std::map<std::string, FileExtras>> extras_by_path(const std::vector<FileShare>& files) {
  std::map<std::string, FileExtras> extras;
  for (const FileShare& file : files) {
    if (file.extras) {
      extras.emplace(file.path, *file.extras);
    }
  }
  return extras.empty() ? nullptr : std::make_shared<const std::map<std::string, FileExtras>>(std::move(extras));
}

OpenScan open_parquet(const ScanStep& step, ScanOpening opening) {
  if (opening.files.empty()) {
    return {};
  }
  auto get = open_parquet_share(step, step.scan, opening, std::make_shared<ParquetShare>());
  FileListReader::of(get->bind_data->Cast<MultiFileBindData>()).extras = extras_by_path(opening.files);
  return {.plan = std::move(get)};
}

// A remote file comes with what the coordinator knows of it, which spares a request each time that it is opened.
duckdb::OpenFileInfo file_to_open(const FileShare& file, std::size_t place) {
  duckdb::OpenFileInfo info(file.path);
  info.extended_info = duckdb::make_shared_ptr<duckdb::ExtendedOpenFileInfo>();
  auto& options = info.extended_info->options;
  options[kShareIndexOption] = duckdb::Value::UBIGINT(place);  // Files may be pruned or listed twice.
  if (duckdb::FileSystem::IsRemoteFile(file.path)) {
    options["file_size"] = duckdb::Value::UBIGINT(file.stamp.bytes);
    options["last_modified"] = duckdb::Value::TIMESTAMP(duckdb::timestamp_t(file.stamp.modified_micros));
    options["etag"] = duckdb::Value(file.stamp.version);
  }
  return info;
}

}  // namespace

void describe_shared_scan(const LogicalGet& get, const ParquetSurvey& survey, SharedScan& shared) {
  ScanStep& step = shared.step;
  for (Column column = 0; column < get.types.size(); ++column) {
    step.columns.push_back({.name = scan_column_name(get, column), .bounds = bounds_of_all(survey.bounds, column)});
  }
  std::uint64_t deleted_rows = 0;
  for (const FileShare& file : survey.files) {
    deleted_rows += file.extras ? file.extras->deleted.size() : 0;
    step.rows += file.end_row;
  }
  step.sample = sample_of(step, survey);
  const std::uint64_t live_rows = step.rows - std::min(step.rows, deleted_rows);
  // DuckLake adds filters of its own to a file that holds the rows of several snapshots.
  const bool yields_all = get.table_filters.filters.empty() && get.function.name != "ducklake_scan";
  shared.count = {.least = yields_all ? live_rows : 0, .most = live_rows};
}

duckdb::unique_ptr<LogicalGet> open_parquet_share(const ScanStep& step, ByteSpan scan, const ScanOpening& opening,
                                                  const std::shared_ptr<ParquetShare>& share) {
  share->files = opening.files;
  share->claims = opening.claims;
  share->cancellation = &opening.cancellation;
  duckdb::vector<duckdb::OpenFileInfo> files;
  for (const FileShare& file : share->files) {
    files.push_back(file_to_open(file, files.size()));
  }
  auto get =
      deserialize_parquet_scan(opening.client, scan, std::move(files), [&](const duckdb::ParquetOptions& options) {
        share->options = options;
        return make_share_interface(share);
      });
  for (const auto& [filter, column] : opening.filters) {
    const std::optional<std::string> name = scan_column_name(*get, column);
    if (!name) {
      continue;
    }
    if (const std::optional<std::string> key = partition_key(*get, *name)) {
      skip_partitions(opening.client, get->bind_data->Cast<MultiFileBindData>(), *key, get->types[column], *filter,
                      *share);
    } else {
      share->filters.push_back({.filter = filter, .column = *name, .type = get->types[column]});
    }
  }
  auto& list = get->bind_data->Cast<MultiFileBindData>().file_list;
  list = duckdb::make_shared_ptr<UntakenFiles>(list->GetAllFiles(), opening.claims);
  share->shared_columns.insert(step.shared_columns.begin(), step.shared_columns.end());
  share->kept_pages = &opening.kept_pages;
  share->unread_columns = unread_names(*get, step.unread_columns);
  get->SetEstimatedCardinality(step.rows / opening.segments);
  return get;
}

ScanKind parquet_scan_kind() {
  return {.can_share = can_share_parquet,
          .share = share_parquet,
          .open = open_parquet,
          .outruns_duckdb = true,
          .claims_rows = true};
}

}  // namespace merganser
