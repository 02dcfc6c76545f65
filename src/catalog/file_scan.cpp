#include "catalog/file_scan.h"

#include <algorithm>
#include <format>

#include "duck/sql_text.h"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

// Without union_by_name, the first file alone gives the columns and their types. With that option, each statement opens
// all the files. So the option is used only if the files' columns differ.
std::string parquet_query(const TableFiles& table, const FileInspector& inspector) {
  const std::string call = "FROM read_parquet(" + file_arguments(table.files, table);
  std::string query = call + ')';
  if (table.files.size() == 1) {
    return query;
  }
  inspector.bind(call + ", union_by_name = true)", [&](duckdb::LogicalGet&, const duckdb::MultiFileBindData& scan) {
    const auto differ = [](const auto& a, const auto& b) { return a->names != b->names || a->types != b->types; };
    if (std::ranges::adjacent_find(scan.union_readers, differ) != scan.union_readers.end()) {
      query = call + ", union_by_name = true)";
    }
  });
  return query;
}

}  // namespace

FileScan scan_files(const TableFiles& table, const FileInspector& inspector) {
  const DataFile& first = table.files.front();
  if (first.format == FileFormat::kParquet) {
    return {parquet_query(table, inspector), {}};
  }
  FileScan scan;
  const bool is_csv = first.format == FileFormat::kCsv;
  try {
    scan.query = join(is_csv ? csv_scans(table, inspector, scan.skipped_lines) : json_scans(table, inspector),
                      " UNION ALL BY NAME ");
  } catch (const duckdb::Exception& thrown) {
    const duckdb::ErrorData error(thrown);
    if (error.Type() == duckdb::ExceptionType::INTERRUPT || error.RawMessage().find(" file \"") != std::string::npos) {
      throw;
    }
    throw IoError(std::format("Cannot read \"{}\"{}: {}", first.path.string(),
                              table.files.size() > 1 ? " and the files beside it" : "", error.RawMessage()));
  }
  if (scan.query.empty()) {
    throw IoError(std::format("\"{}\" {}, so its columns are unknown", first.path.string(),
                              is_csv ? "is blank" : "holds no record"));
  }
  return scan;
}

}  // namespace merganser
