#include "scan/lake/lake_survey.h"

#include <numeric>

#include "duck/parallel_for.h"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/storage/object_cache.hpp"
#include "scan/lake/read_plan.h"
#include "scan/parquet/parquet_share_reader.h"
#include "scan/parquet/parquet_survey.h"
#include "scan/shares/scan_names.h"

namespace merganser {
namespace {

// Whole words of the bitmap, so that no two tasks write to one.
constexpr std::uint64_t kRowsPerDeletionTask = 1 << 20;

struct DeletionTask {
  duckdb::DeleteFilter* filter;
  RowSet* deleted;
  std::uint64_t first_row;
  std::uint64_t end_row;
};

// Iceberg's filter looks up each row of a file in a hash table, so its verdicts are kept as a footer is.
struct KnownDeletions : duckdb::ObjectCacheEntry {
  explicit KnownDeletions(RowSet deleted) : rows(std::move(deleted)) {}

  // NOLINTNEXTLINE(readability-identifier-naming): DuckDB calls it so.
  static std::string ObjectType() { return "merganser_deletions"; }
  std::string GetObjectType() override { return ObjectType(); }
  [[nodiscard]] duckdb::optional_idx GetEstimatedCacheMemory() const override {
    return rows.words.size() * sizeof(std::uint64_t);
  }

  RowSet rows;
};

// Returns nothing unless the call names an Iceberg metadata file with a random id, which no other snapshot can have.
std::optional<std::string> name_of_snapshot(const duckdb::LogicalGet& get) {
  if (get.function.name != "iceberg_scan" || get.parameters.empty()) {
    return std::nullopt;
  }
  const std::string path = get.parameters[0].ToString();
  std::string version = path.ends_with(".metadata.json") ? path.substr(path.rfind('/') + 1) : "";
  std::map<std::string, std::string> options;
  for (const auto& [option, value] : get.named_parameters) {
    options[option] = value.ToSQLString();
  }
  version = version.empty() && options.contains("version") ? options["version"] : version;
  std::string name = get.parameters[0].ToSQLString();
  for (const auto& [option, value] : options) {
    name.append(option).append(value);
  }
  constexpr int kDashesOfAnId = 4;
  return std::ranges::count(version, '-') >= kDashesOfAnId ? std::optional(name) : std::nullopt;
}

// The filter lists the rows that are kept. Most come in long runs, which are passed in strides.
void mark_deleted(const DeletionTask& task) {
  constexpr idx_t kStride = 8;
  duckdb::SelectionVector kept(STANDARD_VECTOR_SIZE);
  for (std::uint64_t first = task.first_row; first < task.end_row; first += STANDARD_VECTOR_SIZE) {
    const idx_t count = std::min<std::uint64_t>(STANDARD_VECTOR_SIZE, task.end_row - first);
    const idx_t kept_count = task.filter->Filter(static_cast<duckdb::row_t>(first), count, kept);
    for (idx_t i = 0, row = 0; row - i < count - kept_count; ++row) {
      while (i + kStride <= kept_count && kept.get_index(i + kStride - 1) == row + kStride - 1) {
        i += kStride;
        row += kStride;
      }
      if (i < kept_count && kept.get_index(i) == row) {
        ++i;
      } else {
        task.deleted->words[(first + row) / 64] |= std::uint64_t{1} << (row % 64);
      }
    }
  }
}

}  // namespace

std::vector<ListedFile> files_in(const FileListPtr& list) {
  std::vector<ListedFile> files;
  for (const duckdb::OpenFileInfo& file : list->Files()) {
    files.push_back({.list = list, .place = files.size(), .info = file});
  }
  return files;
}

LakeSurvey::LakeSurvey(duckdb::ClientContext& client, duckdb::unique_ptr<duckdb::LogicalGet> get)
    : client_(client), get_(std::move(get)), filters_(filters_by_place(*get_)) {
  for (const duckdb::ColumnIndex& column : get_->GetColumnIds()) {
    names_.push_back(column.IsVirtualColumn() || column.HasChildren() ? "" : get_->names[column.GetPrimaryIndex()]);
  }
}

duckdb::unique_ptr<duckdb::DeleteFilter> LakeSurvey::survey_file(const ListedFile& listed,
                                                                 duckdb::MultiFileGlobalState& state,
                                                                 SurveyedFile& surveyed) {
  const auto& bound = get_->bind_data->Cast<duckdb::MultiFileBindData>();
  duckdb::GlobalTableFunctionState unused;
  duckdb::MultiFileReaderData file(bound.interface->CreateReader(client_, unused, listed.info, listed.place, bound));
  auto& reader = file.reader->Cast<duckdb::ParquetReader>();
  reader.file_list_idx = listed.place;
  surveyed.whole = {.path = listed.info.path, .stamp = stamp_of(reader), .extras = FileExtras()};
  if (bound.multi_file_reader->InitializeReader(file, bound, bound.reader_bind.schema, get_->GetColumnIds(), &filters_,
                                                client_, state) == duckdb::ReaderInitializeType::SKIP_READING_FILE) {
    return nullptr;
  }
  if (file.expressions.size() != names_.size()) {
    throw duckdb::NotImplementedException("The segments cannot read \"%s\" as %s does", listed.info.path,
                                          get_->function.name);
  }
  surveyed.plan = write_read_plan(file, names_);
  for (const auto& group : reader.GetFileMetadata()->row_groups) {
    surveyed.whole.end_row += surveyed.group_rows.emplace_back(group.num_rows);
  }
  for (const Column place : mapped_columns(get_->projection_ids, names_.size())) {
    const Expression& expression = *file.expressions[place];
    const std::optional<idx_t> source = plain_source_of(file, place);
    surveyed.bounds.push_back(source ? stored_bounds(reader, reader.columns[*source].name, expression.return_type)
                                     : std::nullopt);
    const bool is_constant = expression.type == duckdb::ExpressionType::VALUE_CONSTANT;
    surveyed.constants.push_back(is_constant ? std::optional(expression.Cast<duckdb::BoundConstantExpression>().value)
                                             : std::nullopt);
  }
  return std::move(reader.deletion_filter);
}

std::vector<const SurveyedFile*> LakeSurvey::of(const std::vector<ListedFile>& files) {
  std::vector<const SurveyedFile*> surveyed;
  std::vector<std::pair<const ListedFile*, SurveyedFile*>> unseen;
  std::map<const duckdb::MultiFileList*, std::unique_ptr<duckdb::MultiFileGlobalState>> states;
  for (const ListedFile& file : files) {
    const auto [entry, is_new] = by_path_.try_emplace(file.info.path);
    surveyed.push_back(&entry->second);
    if (is_new) {
      unseen.emplace_back(&file, &entry->second);
    }
    if (auto& state = states[file.list.get()]; !state) {
      state =
          start_reading(client_, get_->bind_data->Cast<duckdb::MultiFileBindData>(), *file.list, get_->GetColumnIds());
    }
  }
  std::vector<duckdb::unique_ptr<duckdb::DeleteFilter>> deletions(unseen.size());
  open_each(client_, unseen.size(), files.empty() ? "" : files[0].info.path, [&](std::size_t i) {
    deletions[i] = survey_file(*unseen[i].first, *states.at(unseen[i].first->list.get()), *unseen[i].second);
  });

  std::vector<DeletionTask> tasks;
  std::vector<const FileShare*> marked;
  duckdb::ObjectCache& cache = duckdb::ObjectCache::GetObjectCache(client_);
  const std::optional<std::string> snapshot = name_of_snapshot(*get_);
  for (std::size_t i = 0; i < unseen.size(); ++i) {
    FileShare& file = unseen[i].second->whole;
    if (!deletions[i] || !file.extras) {
      continue;
    }
    if (const auto known = snapshot ? cache.Get<KnownDeletions>(*snapshot + file.path) : nullptr) {
      file.extras->deleted = known->rows;
      continue;
    }
    marked.push_back(&file);
    file.extras->deleted.words.resize((file.end_row + 63) / 64);
    for (std::uint64_t row = 0; row < file.end_row; row += kRowsPerDeletionTask) {
      tasks.push_back(
          {deletions[i].get(), &file.extras->deleted, row, std::min(row + kRowsPerDeletionTask, file.end_row)});
    }
  }
  parallel_for(client_, tasks.size(), [&](std::size_t task) { mark_deleted(tasks[task]); });
  for (const FileShare* file : marked) {
    if (snapshot && file->extras) {
      cache.Put(*snapshot + file->path, duckdb::make_shared_ptr<KnownDeletions>(file->extras->deleted));
    }
  }
  return surveyed;
}

}  // namespace merganser
