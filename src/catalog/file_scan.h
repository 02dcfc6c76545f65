// The SELECT statements that read a user's files as one table. Options are spelled out, so that each
// segment binds the same scan without examining the files again.
#pragma once

#include <string>
#include <vector>

#include "catalog/file_inspector.h"
#include "store/data_folder.h"

namespace merganser {

// A line of a text file that is not read as a row, such as a title above the header.
struct SkippedLine {
  std::string file;
  std::uint64_t line = 0;  // counted from 1
  std::string text;
};

struct FileScan {
  std::string query;
  std::vector<SkippedLine> skipped_lines;
};

[[nodiscard]] FileScan scan_files(const TableFiles& table, const FileInspector& inspector);

// These return one scan for each group of files that were saved in the same way, or no scan if all the files are blank.
// A column has the same type in all the scans.
[[nodiscard]] std::vector<std::string> csv_scans(const TableFiles& table, const FileInspector& inspector,
                                                 std::vector<SkippedLine>& skipped);
[[nodiscard]] std::vector<std::string> json_scans(const TableFiles& table, const FileInspector& inspector);

}  // namespace merganser
