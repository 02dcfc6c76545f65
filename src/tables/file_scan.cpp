#include "tables/file_scan.h"

#include <format>
#include <map>

#include "duck/sql_text.h"
#include "merganser/error.h"
#include "tables/csv_scan.h"
#include "tables/text_encoding.h"

namespace merganser {
namespace {

// Up to this size every JSON record is examined, so that the columns are known for certain.
constexpr std::uint64_t kMaxJsonBytesToExamine = std::uint64_t{32} << 20;
constexpr std::size_t kJsonStartBytes = 4096;

// Without union_by_name, DuckDB casts to the first file's types, which rounds, and drops other columns.
bool schemas_differ(const std::vector<DataFile>& files, const FileInspector& inspector) {
  const auto rows = inspector.query(std::format(
      "SELECT DISTINCT list((name, type, type_length, num_children, converted_type, scale, precision, logical_type)) "
      "FROM parquet_schema({}) GROUP BY file_name LIMIT 2",
      file_list_argument(files)));
  return rows.size() > 1;
}

std::string parquet_query(const TableFiles& table, const FileInspector& inspector) {
  return std::format("FROM read_parquet({}, hive_partitioning = {}, union_by_name = {})",
                     file_list_argument(table.files), table.hive_partitioned,
                     table.files.size() > 1 && schemas_differ(table.files, inspector));
}

bool holds_json(const DataFile& file, const FileInspector& inspector) {
  const std::string start = inspector.read_start(file, kJsonStartBytes);
  const DecodedText decoded = decode_text(start, file.path.native());
  if (decoded.was_utf16) {
    throw IoError(std::format("\"{}\" is UTF-16, and JSON must be UTF-8. Save it as UTF-8.", file.path.string()));
  }
  const std::string_view text = trim(decoded.text);
  return start.size() == kJsonStartBytes || (!text.empty() && text != "[]");
}

std::string json_query_of(const std::vector<DataFile>& files, bool hive_partitioned, const FileInspector& inspector) {
  // Other spellings of dates stay text, as 01/02/2024 has two readings.
  const std::string scan =
      std::format("FROM read_json({}, {}, format = 'auto', dateformat = 'iso', timestampformat = 'iso'",
                  file_list_argument(files), compression_argument(files.front().compression));
  // A record beyond the sample that has a new key is then an error; with explicit columns it would lose the key.
  std::string sampling_scan = std::format("{}, hive_partitioning = {})", scan, hive_partitioned);
  std::uint64_t bytes = 0;
  for (const DataFile& file : files) {
    bytes += file.bytes;
  }
  if (bytes > kMaxJsonBytesToExamine) {
    return sampling_scan;
  }
  const auto described = inspector.query(
      std::format("DESCRIBE {}, hive_partitioning = false, sample_size = -1, maximum_sample_files = -1, "
                  "field_appearance_threshold = 0)",
                  scan));
  if (described.size() == 1 && described[0][0].ToString() == "json") {
    return sampling_scan;  // The values are not records.
  }
  std::vector<std::string> columns;
  columns.reserve(described.size());
  for (const auto& column : described) {
    columns.push_back(quote_string(column[0].ToString()) + ": " + quote_string(column[1].ToString()));
  }
  return std::format("{}, hive_partitioning = {}, records = 'true', columns = {{{}}})", scan, hive_partitioned,
                     join(columns));
}

std::string json_query(const TableFiles& table, const FileInspector& inspector) {
  std::map<Compression, std::vector<DataFile>> groups;
  for (const DataFile& file : table.files) {
    if (holds_json(file, inspector)) {
      groups[file.compression].push_back(file);
    }
  }
  if (groups.empty()) {
    throw IoError(std::format("\"{}\" holds no record, so its columns are unknown", table.files[0].path.string()));
  }
  std::vector<std::string> scans;
  scans.reserve(groups.size());
  for (const auto& [compression, files] : groups) {
    scans.push_back(json_query_of(files, table.hive_partitioned, inspector));
  }
  return join(scans, " UNION ALL BY NAME ");
}

}  // namespace

std::string scan_query(const TableFiles& table, const FileInspector& inspector) {
  switch (table.files.front().format) {
    case FileFormat::kCsv:
      return csv_query(table, inspector);
    case FileFormat::kJson:
      return json_query(table, inspector);
    case FileFormat::kParquet:
      break;
  }
  return parquet_query(table, inspector);
}

}  // namespace merganser
