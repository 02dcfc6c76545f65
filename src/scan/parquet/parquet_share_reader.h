// DuckDB's Parquet reader, limited to a segment's range of rows and with our run-time filters inside its loop.
// A filter skips row groups by their statistics, and other columns are decoded only for the rows that pass.
#pragma once

#include "duck/cancellation.h"
#include "exec/keys/key_filter.h"
#include "parquet_multi_file_info.hpp"
#include "parquet_reader.hpp"
#include "scan/shares/kept_pages.h"
#include "scan/shares/scan_portion.h"
#include "stage/step.h"

namespace merganser {

inline constexpr const char* kShareIndexOption = "merganser_share_index";

struct ParquetShare {
  struct Filter {
    KeyFilter* filter = nullptr;
    std::string column;
    LogicalType type;
  };

  duckdb::ParquetOptions options;
  std::vector<FileShare> files;
  RowClaims claims;
  std::vector<Filter> filters;
  duckdb::case_insensitive_set_t unread_columns;
  duckdb::case_insensitive_set_t shared_columns;
  KeptPages* kept_pages = nullptr;
  const Cancellation* cancellation = nullptr;

  [[nodiscard]] static std::size_t place_of(const duckdb::OpenFileInfo& file) {
    return file.extended_info->options.at(kShareIndexOption).GetValue<std::uint64_t>();
  }
  [[nodiscard]] const FileShare& rows_of(const duckdb::OpenFileInfo& file) const { return files[place_of(file)]; }
};

[[nodiscard]] duckdb::unique_ptr<duckdb::MultiFileReaderInterface> make_share_interface(
    std::shared_ptr<const ParquetShare> share);

[[nodiscard]] FileStamp stamp_of(duckdb::ParquetReader& reader);

}  // namespace merganser
