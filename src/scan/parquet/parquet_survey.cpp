#include "scan/parquet/parquet_survey.h"

#include "duck/parallel_for.h"
#include "duck/readers/file_list_reader.h"
#include "duck/readers/shipped_scans.h"
#include "scan/parquet/parquet_share_reader.h"

namespace merganser {

ParquetSurvey survey_parquet(duckdb::ClientContext& client, duckdb::LogicalGet& get) {
  constexpr std::size_t kFilesPerTask = 16;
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
  parallel_for(client, (files.size() + kFilesPerTask - 1) / kFilesPerTask, [&](std::size_t task) {
    if (client.IsInterrupted()) {
      throw duckdb::InterruptException();
    }
    for (std::size_t i = task * kFilesPerTask; i < std::min(files.size(), (task + 1) * kFilesPerTask); ++i) {
      survey_file(i);
    }
  });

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
