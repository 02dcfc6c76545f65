// The lists of files behind a scan of a Delta, Iceberg or DuckLake table. The format's extension reads the metadata,
// and is asked only through DuckDB's interfaces for readers of many files.
#pragma once

#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "stage/fragment.h"

namespace merganser {

using FileListPtr = duckdb::shared_ptr<duckdb::MultiFileList>;

[[nodiscard]] bool is_lake_scan(const duckdb::LogicalGet& get);

// The scan's filters by their column's place in the scan, as readers take them.
[[nodiscard]] duckdb::TableFilterSet filters_by_place(const duckdb::LogicalGet& get);
// The files that the scan's own filters leave, by the statistics in the table's metadata.
[[nodiscard]] FileListPtr filtered_files(duckdb::ClientContext& client, const duckdb::LogicalGet& get);
// Lists that between them hold each of `files` in which the scan's output `column` may pass the filter.
[[nodiscard]] std::vector<FileListPtr> files_with_keys(duckdb::ClientContext& client, const duckdb::LogicalGet& get,
                                                       const FileListPtr& files, Column column,
                                                       const KeyFilterSpec& filter);

// What an extension needs to say how each file of a list is read.
[[nodiscard]] std::unique_ptr<duckdb::MultiFileGlobalState> start_reading(
    duckdb::ClientContext& client, const duckdb::MultiFileBindData& bound, duckdb::MultiFileList& files,
    const duckdb::vector<duckdb::ColumnIndex>& columns);

// Prepares the lake scans of one plan, in two steps around DuckDB's optimiser.
class LakeScans {
 public:
  // Makes all scans of one table read one snapshot.
  LakeScans(duckdb::ClientContext& client, OperatorPtr& plan);
  // Marks the scans that must stay with their extension, and returns a name for each that says why.
  [[nodiscard]] std::vector<std::string> settle(OperatorPtr& plan) const;

 private:
  duckdb::ClientContext& client_;
  std::map<idx_t, FileListPtr> unfiltered_;  // by the scan's index
};

[[nodiscard]] bool stays_with_extension(const duckdb::LogicalGet& get);

}  // namespace merganser
