// The SELECT statements that read a user's files as one table. Options are spelled out, so that each
// segment binds the same scan without examining the files again.
#pragma once

#include <string>
#include <vector>

#include "store/data_folder.h"
#include "catalog/file_inspector.h"

namespace merganser {

// A line of a text file that is not read as a row, such as a title above the header.
struct SkippedLine {
  std::string file;
  std::uint64_t line = 0;  // from 1
  std::string text;
};

struct FileScan {
  std::string query;
  std::vector<SkippedLine> skipped_lines;
};

[[nodiscard]] FileScan scan_files(const TableFiles& table, const FileInspector& inspector);

// One scan for each group of files that were saved alike, or none if all are blank. A column has one type in all.
[[nodiscard]] std::vector<std::string> csv_scans(const TableFiles& table, const FileInspector& inspector,
                                                 std::vector<SkippedLine>& skipped);
[[nodiscard]] std::vector<std::string> json_scans(const TableFiles& table, const FileInspector& inspector);

}  // namespace merganser
