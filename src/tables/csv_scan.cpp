#include "tables/csv_scan.h"

#include <algorithm>
#include <cstdlib>
#include <format>
#include <map>
#include <set>

#include "duck/sql_text.h"
#include "merganser/error.h"
#include "tables/csv_shape.h"

namespace merganser {
namespace {

constexpr std::size_t kSampleBytes = std::size_t{1} << 20;
constexpr std::size_t kEndBytes = 4096;
// Later files that start like an earlier one are only checked for that.
constexpr std::size_t kFilesToExamine = 16;
constexpr std::size_t kLaterSampleBytes = std::size_t{64} << 10;

struct CsvColumn {
  std::string name;
  std::string type;  // empty if the sample has no value
  bool is_named = true;
};

// Files that one call of read_csv can read.
struct FileGroup {
  CsvDialect dialect;
  std::vector<std::string> first_row;
  bool has_header = true;
  bool has_blank_rows = false;
  std::vector<CsvColumn> columns;
  std::string date_format;
  std::string timestamp_format;
  std::vector<DataFile> files;
  bool has_unseen_rows = false;
};

std::string dialect_arguments(const CsvDialect& dialect, Compression compression) {
  std::string arguments = std::format(
      R"({}, delim = {}, quote = '"', escape = '{}', comment = '', skip = {}, encoding = '{}', )"
      "decimal_separator = '{}', strict_mode = {}",
      compression_argument(compression), quote_string(dialect.delimiter), dialect.escape, dialect.skipped_lines,
      dialect.utf16 ? "utf-16" : "utf-8", dialect.decimal_comma ? ',' : '.', !dialect.mixed_line_ends);
  if (!dialect.space_lines.empty()) {
    arguments += ", null_padding = true, parallel = false, nullstr = [''";
    for (const std::string& line : dialect.space_lines) {
      arguments += ", " + quote_string(line);
    }
    arguments += ']';
  }
  return arguments;
}

bool ends_in_blank_row(std::string_view end, const CsvDialect& dialect) {
  end = end.substr(0, end.find_last_not_of("\r\n") + 1);
  const std::string_view line = end.substr(end.find_last_of("\r\n") + 1);
  return !line.empty() && line.find_first_not_of(dialect.delimiter) == std::string_view::npos;
}

// The sniffer picks an order even if every date fits both. Dates with dots start with the day everywhere.
void check_date_order(const CsvShape& shape, std::size_t column, const std::string& format, const DataFile& file) {
  if (!(format.starts_with("%d") || format.starts_with("%m")) || format.starts_with("%d.")) {
    return;
  }
  std::string example;
  for (std::size_t row = 1; row < shape.rows.size(); ++row) {
    const std::string date(trim(shape.rows[row][column]));
    const std::size_t mark = date.find_first_not_of("0123456789");
    if (mark == std::string::npos) {
      continue;
    }
    constexpr int kMonths = 12;
    const auto first = std::strtol(date.c_str(), nullptr, 10);
    const auto second = std::strtol(&date[mark + 1], nullptr, 10);
    if (first > kMonths || second > kMonths) {
      return;
    }
    if (first != second) {
      example = date;
    }
  }
  if (!example.empty()) {
    throw IoError(
        std::format("Dates such as {} in \"{}\" could start with the day or the month. "
                    "Save them as YYYY-MM-DD, or read the file with read_csv and its dateformat option.",
                    example, file.path.string()));
  }
}

FileGroup sniff(const DataFile& file, const CsvShape& shape, bool is_whole, const FileInspector& inspector) {
  // Text above a table is followed by a header. Otherwise the sniffer tells from the types.
  const auto sniffed =
      inspector.query(std::format("SELECT HasHeader, Columns, coalesce(DateFormat, ''), coalesce(TimestampFormat, '') "
                                  "FROM sniff_csv({}, {}{}{})",
                                  quote_path(file.path.native()), dialect_arguments(shape.dialect, file.compression),
                                  is_whole ? ", sample_size = -1" : "", shape.has_title ? ", header = true" : ""))[0];
  FileGroup group{.dialect = shape.dialect,
                  .first_row = shape.rows.front(),
                  .has_header = sniffed[0].GetValue<bool>(),
                  .has_blank_rows = false,
                  .columns = {},
                  .date_format = sniffed[2].ToString(),
                  .timestamp_format = sniffed[3].ToString(),
                  .files = {}};
  const auto& columns = duckdb::ListValue::GetChildren(sniffed[1]);
  if (columns.size() != group.first_row.size()) {
    throw IoError(
        std::format("Cannot tell the columns of \"{}\". Read it with read_csv and its options.", file.path.string()));
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto& name_and_type = duckdb::StructValue::GetChildren(columns[i]);
    CsvColumn column{name_and_type[0].ToString(), name_and_type[1].ToString()};
    const bool is_empty = std::all_of(shape.rows.begin() + (group.has_header ? 1 : 0), shape.rows.end(),
                                      [&](const auto& row) { return row[i].empty(); });
    if (is_empty && is_whole) {
      column.type.clear();
      column.is_named = !group.has_header || !trim(group.first_row[i]).empty();
    } else if (column.type == "DATE") {
      check_date_order(shape, i, group.date_format, file);
    } else if (column.type == "TIMESTAMP") {
      check_date_order(shape, i, group.timestamp_format, file);
    }
    group.columns.push_back(std::move(column));
  }
  return group;
}

std::string common_type(const std::string& first, const std::string& second) {
  if (first.empty() || second.empty() || first == second) {
    return first.empty() ? second : first;
  }
  const std::set<std::string> both = {first, second};
  if (both == std::set<std::string>{"BIGINT", "DOUBLE"}) {
    return "DOUBLE";
  }
  return both == std::set<std::string>{"DATE", "TIMESTAMP"} ? "TIMESTAMP" : "VARCHAR";
}

// DuckDB's reader would round 1.5 to fit a column that began with whole numbers, so it gets them as text.
std::string checked_integer(const std::string& column, const std::vector<DataFile>& files) {
  const std::string complaint = std::format(
      R"("{}"{} starts with whole numbers in the column {}. Read it with read_csv and sample_size = -1, as it also has )",
      files.front().path.string(), files.size() > 1 ? " or a file like it" : "", quote_name(column));
  return std::format(
      "CASE WHEN contains({0}, '.') OR ({0} IS NOT NULL AND TRY_CAST({0} AS BIGINT) IS NULL) THEN error({1} || {0}) "
      "ELSE TRY_CAST({0} AS BIGINT) END AS {0}",
      quote_name(column), quote_string(complaint));
}

class CsvTable {
 public:
  void add(const DataFile& file, const FileInspector& inspector) {
    const bool examine = examined_ < kFilesToExamine;
    const std::size_t sample_bytes = examine ? kSampleBytes : kLaterSampleBytes;
    const std::string sample = inspector.read_start(file, sample_bytes);
    const bool is_whole = sample.size() < sample_bytes;
    const CsvShape shape = find_csv_shape(sample, is_whole, file.path.native());
    if (shape.rows.empty()) {
      return;
    }
    FileGroup* group = examine ? nullptr : find_by_header(file, shape);
    const bool is_seen_whole = is_whole && group == nullptr;
    if (group == nullptr) {
      group = &merge(file, sniff(file, shape, is_whole, inspector));
      examined_ += shape.rows.size() > 1 ? 1U : 0U;
    }
    group->files.push_back(file);
    group->has_unseen_rows |= !is_seen_whole;
    group->has_blank_rows |=
        shape.has_blank_rows || (!is_whole && ends_in_blank_row(inspector.read_end(file, kEndBytes), shape.dialect));
  }

  [[nodiscard]] bool empty() const { return groups_.empty(); }

  [[nodiscard]] std::string query(bool hive_partitioned) const {
    std::vector<std::string> scans;
    scans.reserve(groups_.size());
    for (const FileGroup& group : groups_) {
      scans.push_back(query_of(group, hive_partitioned));
    }
    return join(scans, " UNION ALL BY NAME ");
  }

 private:
  static bool saved_alike(const FileGroup& group, const DataFile& file, const CsvDialect& dialect) {
    return group.dialect == dialect && group.files.front().compression == file.compression;
  }

  FileGroup* find_by_header(const DataFile& file, const CsvShape& shape) {
    const auto found = std::ranges::find_if(groups_, [&](const FileGroup& group) {
      return saved_alike(group, file, shape.dialect) && group.has_header && group.first_row == shape.rows.front();
    });
    return found == groups_.end() ? nullptr : &*found;
  }

  FileGroup& merge(const DataFile& file, FileGroup sniffed) {
    if (!groups_.empty() && groups_.front().has_header != sniffed.has_header) {
      throw IoError(std::format(R"(Only one of "{}" and "{}" seems to have a header, so their columns do not match)",
                                groups_.front().files.front().path.string(), file.path.string()));
    }
    for (const CsvColumn& column : sniffed.columns) {
      std::string& type = types_[lower_case(column.name)];
      type = common_type(type, column.type);
    }
    const auto found = std::ranges::find_if(groups_, [&](const FileGroup& group) {
      const auto same_column = [](const CsvColumn& a, const CsvColumn& b) {
        return a.name == b.name && a.is_named == b.is_named;
      };
      return saved_alike(group, file, sniffed.dialect) && group.date_format == sniffed.date_format &&
             group.timestamp_format == sniffed.timestamp_format &&
             std::ranges::equal(group.columns, sniffed.columns, same_column);
    });
    return found == groups_.end() ? groups_.emplace_back(std::move(sniffed)) : *found;
  }

  [[nodiscard]] std::string query_of(const FileGroup& group, bool hive_partitioned) const {
    std::vector<std::string> columns;
    std::vector<std::string> filled;
    std::vector<std::string> unnamed;  // left by a delimiter at the end of each line
    std::vector<std::string> replaced;
    for (const CsvColumn& column : group.columns) {
      const std::string& type = types_.at(lower_case(column.name));
      const bool is_checked = type == "BIGINT" && group.has_unseen_rows;
      columns.push_back(quote_string(column.name) + ": " + quote_string(type.empty() || is_checked ? "VARCHAR" : type));
      filled.push_back(quote_name(column.name) + " IS NOT NULL");
      if (!column.is_named) {
        unnamed.push_back(quote_name(column.name));
      } else if (is_checked) {
        replaced.push_back(checked_integer(column.name, group.files));
      } else if (group.dialect.padded_fields && type == "VARCHAR") {
        replaced.push_back(std::format("ltrim({0}) AS {0}", quote_name(column.name)));
      }
    }
    std::string formats;
    if (!group.date_format.empty()) {
      formats += ", dateformat = " + quote_string(group.date_format);
    }
    if (!group.timestamp_format.empty()) {
      formats += ", timestampformat = " + quote_string(group.timestamp_format);
    }
    return std::format(
        "SELECT *{}{} FROM read_csv({}, auto_detect = false, {}, header = {}, columns = {{{}}}{}, "
        "hive_partitioning = {}){}",
        unnamed.empty() ? "" : " EXCLUDE (" + join(unnamed) + ')',
        replaced.empty() ? "" : " REPLACE (" + join(replaced) + ')', file_list_argument(group.files),
        dialect_arguments(group.dialect, group.files.front().compression), group.has_header, join(columns), formats,
        hive_partitioned, group.has_blank_rows ? " WHERE " + join(filled, " OR ") : "");
  }

  std::vector<FileGroup> groups_;
  std::map<std::string, std::string> types_;  // by lower-case column name
  std::size_t examined_ = 0;
};

}  // namespace

std::string csv_query(const TableFiles& table, const FileInspector& inspector) {
  CsvTable csv;
  for (const DataFile& file : table.files) {
    csv.add(file, inspector);
  }
  if (csv.empty()) {
    throw IoError(std::format("\"{}\" is blank, so its columns are unknown", table.files.front().path.string()));
  }
  return csv.query(table.hive_partitioned);
}

}  // namespace merganser
