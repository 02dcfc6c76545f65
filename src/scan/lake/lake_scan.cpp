#include "scan/lake/lake_scan.h"

#include <format>

#include "duck/readers/shipped_scans.h"
#include "scan/lake/lake_survey.h"
#include "scan/lake/read_plan.h"
#include "scan/parquet/parquet_scan.h"
#include "scan/shares/row_shares.h"
#include "scan/shares/scan_names.h"

namespace merganser {
namespace {

// A table with more files has only a few of them opened before its run-time filters are known.
constexpr std::size_t kMostFilesOpenedEarly = 32;
constexpr std::size_t kSampledFiles = 6;
constexpr std::uint64_t kMostSampledRowsOfFile = 1 << 16;

using Surveyed = std::vector<const SurveyedFile*>;

struct ShippedLakeScan {
  Bytes scan{};
  std::vector<Bytes> plans{};

  void fields(auto& io) { io(scan, plans); }
};

// The plans hold the filters, in each file's own terms.
Bytes scan_without_filters(duckdb::ClientContext& client, duckdb::LogicalGet& get) {
  const auto& bound = get.bind_data->Cast<duckdb::MultiFileBindData>();
  duckdb::LogicalGet plain(0, get.function, duckdb::make_uniq<duckdb::MultiFileBindData>(), {}, {});
  plain.bind_data->Cast<duckdb::MultiFileBindData>().names = bound.names;
  plain.bind_data->Cast<duckdb::MultiFileBindData>().types = bound.types;
  plain.GetMutableColumnIds() = get.GetColumnIds();
  plain.projection_ids = get.projection_ids;
  duckdb::ParquetOptions options(client);
  const auto as_string = get.named_parameters.find("binary_as_string");
  options.binary_as_string =
      as_string == get.named_parameters.end() ? options.binary_as_string : as_string->second.GetValue<bool>();
  return serialize_parquet_scan(plain, options);
}

// Sets the step's files and how they are read. Many files have the same plan.
ParquetSurvey ship(const Surveyed& files, const Bytes& scan, const adapt::Weights& weights, ScanStep& step) {
  ShippedLakeScan shipped{.scan = scan};
  std::map<Bytes, std::uint64_t> numbers;
  ParquetSurvey survey;
  std::uint64_t rows = 0;
  for (const SurveyedFile* file : files) {
    if (file->whole.end_row == 0) {
      continue;
    }
    const auto [known, is_new] = numbers.emplace(file->plan, numbers.size());
    if (is_new) {
      shipped.plans.push_back(file->plan);
    }
    if (std::optional<FileExtras>& extras = survey.files.emplace_back(file->whole).extras) {
      extras->number = known->second;
    }
    survey.bounds.push_back(file->bounds);
    for (const std::uint64_t count : file->group_rows) {
      survey.row_group_ends.push_back(rows += count);
    }
  }
  step.scan = wire::encode(shipped);
  step.shares = share_rows(survey.files, survey.row_group_ends, weights);
  return survey;
}

bool may_pass(const SurveyedFile& file, const ColumnFilter& pushed) {
  if (file.whole.end_row == 0) {
    return false;
  }
  KeyFilter filter(pushed.spec);
  if (const std::optional<duckdb::Value>& constant = file.constants[pushed.column]) {
    return !filter.removes_file(*constant, file.whole.end_row);
  }
  const std::optional<WordRange>& bounds = file.bounds[pushed.column];
  return !bounds || bounds->min > bounds->max || !filter.rejects_all(*bounds, /*may_hold_null=*/true);
}

// By the statistics in the metadata, so no file is opened.
std::vector<ListedFile> files_that_may_pass(const LakeSurvey& survey, std::vector<ListedFile> files,
                                            std::span<const ColumnFilter> filters) {
  const FileListPtr all = files[0].list;
  for (const ColumnFilter& filter : filters) {
    std::set<std::string> passing;
    for (const FileListPtr& list : files_with_keys(survey.client(), survey.get(), all, filter.column, *filter.spec)) {
      for (const duckdb::OpenFileInfo& file : list->Files()) {
        passing.insert(file.path);
      }
    }
    std::erase_if(files, [&](const ListedFile& file) { return !passing.contains(file.info.path); });
  }
  return files;
}

void survey_all(LakeSurvey& lake, const std::vector<ListedFile>& files, const Bytes& scan,
                const adapt::Weights& weights, SharedScan& shared) {
  const ParquetSurvey survey = ship(lake.of(files), scan, weights, shared.step);
  describe_shared_scan(lake.get(), survey, shared);
}

// The sample is the start of files from all over the table.
void survey_few(LakeSurvey& lake, const std::vector<ListedFile>& files, const Bytes& scan,
                const adapt::Weights& weights, SharedScan& shared) {
  std::vector<ListedFile> few;
  few.reserve(kSampledFiles);
  for (std::size_t i = 0; i < kSampledFiles; ++i) {
    few.push_back(files[((2 * i) + 1) * files.size() / (2 * kSampledFiles)]);
  }
  ScanStep sample;
  const ParquetSurvey survey = ship(lake.of(few), scan, weights, sample);
  for (FileShare& stretch : std::views::join(sample.shares)) {
    stretch.end_row = std::max(stretch.first_row, std::min(stretch.end_row, kMostSampledRowsOfFile));
    sample.rows += stretch.end_row - stretch.first_row;
  }
  const duckdb::LogicalGet& get = lake.get();
  const auto known = files[0].list->GetCardinality(lake.client());
  const std::uint64_t extrapolated =
      (survey.row_group_ends.empty() ? 0 : survey.row_group_ends.back()) * files.size() / few.size();
  shared.step.rows = known && known->has_estimated_cardinality && get.function.name != "ducklake_scan"
                         ? known->estimated_cardinality
                         : extrapolated;
  shared.step.sample = sample.rows > 0 ? std::make_shared<ScanStep>(std::move(sample)) : nullptr;
  for (Column column = 0; column < get.types.size(); ++column) {
    shared.step.columns.push_back({.name = scan_column_name(get, column)});
  }
}

bool can_share_lake(const duckdb::LogicalGet& get) { return is_lake_scan(get) && !stays_with_extension(get); }

SharedScan share_lake(const ScanSharing& sharing, duckdb::LogicalGet& get) {
  const std::vector<ListedFile> files = files_in(get.bind_data->Cast<duckdb::MultiFileBindData>().file_list);
  const Bytes scan = scan_without_filters(sharing.client, get);
  SharedScan shared{.step = {.table = std::format("{} ({} files)", table_name(get, sharing.table_of), files.size())}};

  auto kept =
      duckdb::make_uniq<duckdb::LogicalGet>(0, get.function, std::move(get.bind_data), get.returned_types, get.names);
  kept->GetMutableColumnIds() = get.GetColumnIds();
  kept->projection_ids = get.projection_ids;
  kept->table_filters = std::move(get.table_filters);
  kept->types = get.types;
  kept->parameters = get.parameters;
  kept->named_parameters = get.named_parameters;
  const auto lake = std::make_shared<LakeSurvey>(sharing.client, std::move(kept));
  const bool opens_all = files.size() <= kMostFilesOpenedEarly;
  (opens_all ? survey_all : survey_few)(*lake, files, scan, sharing.weights, shared);

  shared.step.choose_files = [=, weights = sharing.weights](std::span<const ColumnFilter> filters, ScanStep& step) {
    Surveyed chosen = lake->of(opens_all ? files : files_that_may_pass(*lake, files, filters));
    std::erase_if(chosen, [&](const SurveyedFile* file) {
      return !std::ranges::all_of(filters, [&](const ColumnFilter& filter) { return may_pass(*file, filter); });
    });
    ship(chosen, scan, weights, step);
  };
  return shared;
}

OpenScan open_lake(const ScanStep& step, ScanOpening opening) {
  if (opening.files.empty()) {
    return {};
  }
  auto shipped = wire::decode<ShippedLakeScan>(step.scan);
  const auto share = std::make_shared<ParquetShare>();
  auto get = open_parquet_share(step, shipped.scan, opening, share);
  get->bind_data->Cast<duckdb::MultiFileBindData>().multi_file_reader =
      make_planned_reader(std::move(shipped.plans), share);
  return {.plan = std::move(get)};
}

}  // namespace

ScanKind lake_scan_kind() {
  return {
      .can_share = can_share_lake, .share = share_lake, .open = open_lake, .outruns_duckdb = true, .claims_rows = true};
}

}  // namespace merganser
