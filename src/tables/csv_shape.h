// Finds where a CSV file's table starts and how it is delimited, from a sample of its text.
//
// DuckDB's sniffer accepts any file: given a ragged one it skips rows or reads one wide column, silently.
// So the shape is settled here, where a doubt is an error, and the sniffer is left the types.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace merganser {

struct CsvDialect {
  std::string delimiter = ",";
  char escape = '"';
  std::size_t skipped_lines = 0;  // titles above the table
  bool utf16 = false;
  bool decimal_comma = false;
  bool mixed_line_ends = false;
  bool padded_fields = false;            // spaces follow the delimiter, and are not part of a value
  std::vector<std::string> space_lines;  // each distinct line in the table that holds only spaces

  bool operator==(const CsvDialect&) const = default;
};

struct CsvShape {
  CsvDialect dialect;
  bool has_title = false;
  bool has_blank_rows = false;  // of bare delimiters or spaces, as spreadsheets save an empty row
  // The sample's rows, from the header on, without the blank ones. Empty if the file is blank.
  std::vector<std::vector<std::string>> rows;
};

// `sample` is the start of the file at `path`, or all of it if `is_whole`. Throws an IoError that names
// the file and the line if the encoding is unknown, rows are ragged, or a row does not look like data.
[[nodiscard]] CsvShape find_csv_shape(std::string_view sample, bool is_whole, std::string_view path);

}  // namespace merganser
