// Opens a lake table's files on the coordinator, and asks the extension how each is read.
#pragma once

#include "scan/lake/lake_files.h"
#include "scan/parquet/stored_bounds.h"

namespace merganser {

struct ListedFile {
  FileListPtr list;
  idx_t place = 0;
  duckdb::OpenFileInfo info;
};

struct SurveyedFile {
  FileShare whole{};  // with no rows if a filter rules the file out
  std::vector<std::uint64_t> group_rows{};
  Bytes plan{};
  // These two are by the scan's output column.
  ColumnRanges bounds{};
  std::vector<std::optional<duckdb::Value>> constants{};
};

[[nodiscard]] std::vector<ListedFile> files_in(const FileListPtr& list);

// It remembers each file, as a scan may be sampled first, or be part of several stages.
class LakeSurvey {
 public:
  LakeSurvey(duckdb::ClientContext& client, duckdb::unique_ptr<duckdb::LogicalGet> get);

  [[nodiscard]] const duckdb::LogicalGet& get() const { return *get_; }
  [[nodiscard]] duckdb::ClientContext& client() const { return client_; }
  [[nodiscard]] std::vector<const SurveyedFile*> of(const std::vector<ListedFile>& files);

 private:
  // Returns the file's filter of deleted rows, if it has one.
  duckdb::unique_ptr<duckdb::DeleteFilter> survey_file(const ListedFile& listed, duckdb::MultiFileGlobalState& state,
                                                       SurveyedFile& surveyed);

  duckdb::ClientContext& client_;
  duckdb::unique_ptr<duckdb::LogicalGet> get_;
  duckdb::TableFilterSet filters_;
  std::vector<std::string> names_;
  std::map<std::string, SurveyedFile> by_path_;
};

}  // namespace merganser
