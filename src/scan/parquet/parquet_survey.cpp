#include "scan/parquet/parquet_survey.h"

#include "base/request_threads.h"
#include "duck/parallel_for.h"
#include "duck/readers/file_list_reader.h"
#include "duck/readers/shipped_scans.h"
#include "scan/parquet/parquet_share_reader.h"

namespace merganser {

void open_each(duckdb::ClientContext& client, std::size_t files, const std::string& any_path,
               const std::function<void(std::size_t)>& open) {
  const auto open_unless_interrupted = [&](std::size_t i) {
    if (client.IsInterrupted()) {
      throw duckdb::InterruptException();
    }
    open(i);
  };
  if (duckdb::FileSystem::IsRemoteFile(any_path)) {
    return request_all(files, open_unless_interrupted);
  }
  constexpr std::size_t kFilesPerTask = 16;
  parallel_for(client, (files + kFilesPerTask - 1) / kFilesPerTask, [&](std::size_t task) {
    for (std::size_t i = task * kFilesPerTask; i < std::min(files, (task + 1) * kFilesPerTask); ++i) {
      open_unless_interrupted(i);
    }
  });
}

ParquetSurvey survey_parquet(duckdb::ClientContext& client, duckdb::LogicalGet& get) {
  auto& bound = get.bind_data->Cast<duckdb::MultiFileBindData>();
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
    auto& reader = opened->Cast<duckdb::ParquetReader>();
    if (i == 0) {
      options = reader.parquet_options;
    }
    survey.files[i] = {.path = files[i].path, .stamp = stamp_of(reader)};
    if (const FileExtras* extras = FileListReader::of(bound).extras_of(files[i].path)) {
      survey.files[i].extras = *extras;
    }
    survey.bounds[i] = stored_bounds(get, reader);
    for (const auto& group : reader.GetFileMetadata()->row_groups) {
      group_rows[i].push_back(group.num_rows);
    }
  };
  open_each(client, files.size(), files.empty() ? "" : files[0].path, survey_file);

  std::uint64_t rows = 0;
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (const std::uint64_t count : group_rows[i]) {
      survey.files[i].end_row += count;
      survey.row_group_ends.push_back(rows += count);
    }
  }
  survey.scan = serialize_parquet_scan(get, options);
  return survey;
}

}  // namespace merganser
