// Passes the extras of files to the Parquet reader.
#pragma once

#include <string>

#include "duckdb/common/multi_file/multi_file_data.hpp"
#include "protocol/file_extras.h"

namespace merganser {

// An option of read_parquet, which takes a list with the extras of each file. The call then has two more columns.
inline constexpr const char* kFileExtrasOption = "merganser_files";
inline constexpr const char* kFileNumberColumn = "merganser file";
inline constexpr const char* kRowNumberColumn = "merganser row";

[[nodiscard]] duckdb::Value extras_option(const std::vector<FileExtras>& files);
[[nodiscard]] FileExtras extras_from_item(const duckdb::Value& item);

// Returns null if no row is deleted. `extras` must outlive the filter.
[[nodiscard]] duckdb::unique_ptr<duckdb::DeleteFilter> filter_of_deleted_rows(const FileExtras& extras);

}  // namespace merganser
