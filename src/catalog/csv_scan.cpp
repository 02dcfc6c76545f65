// DuckDB's sniffer accepts any file: given a ragged file, it silently skips rows or reads one wide column. So a CSV
// file's shape is worked out here instead, and any doubt about the shape is an error.

#include "catalog/file_scan.h"
#include "duck/readers/file_list_reader.h"
#include "duck/readers/pattern.h"
#include "duck/readers/text_values.h"
#include "duck/sql_text.h"
#include "merganser/error.h"

namespace merganser {
namespace {

using enum duckdb::LogicalTypeId;
using std::ranges::any_of;

const Pattern kValue(R"(\s*[-+]?[.,]?\d[-+\d.,:/ eETZ]*)"), kYear(R"(\s*(19|20)\d\d)");
const Pattern kNoValue(R"(\s*([-–—?.*]*|#?n[./]?a\.?|nan|null|\\N|none|unknown|missing|tbd|true|false)\s*)");
const Pattern kTotal(R"(\s*((grand )?totals?|sum):?\s*)"), kWords(R"([a-z].* \S)"), kBlankEnd(R"([\r\n][,;|\t]+\s*$)");
const Pattern kEscapedQuote(R"([^\\]\\"[^",;|\t\r\n])"), kDoubledQuote(R"([^\\]""\w)");
// These match numbers whose comma or point cannot be a thousands separator, such as 1,5 but not 1,500.
const Pattern kDecimalComma(R"((^|[;|\t"\r\n]) *-?(\d+,(\d\d?|\d{4,})|(0|\d{4,}),\d+)($|[;|\t"\r\n]))");
const Pattern kDecimalPoint(R"((^|[;|\t"\r\n]) *-?(\d+\.(\d\d?|\d{4,})|(0|\d{4,})\.\d+)($|[;|\t"\r\n]))");

const std::vector<Reading> kReadings = [] {
  std::vector<Reading> all = {BIGINT, HUGEINT, DOUBLE, BOOLEAN, TIME, DATE, TIMESTAMP, TIMESTAMP_NS, TIMESTAMP_TZ};
  for (const std::string time : {"", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M:%S %p"}) {
    for (const char* date :
         {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%y",
          "%y.%m.%d", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d"}) {
      all.emplace_back(time.empty() ? DATE : TIMESTAMP, date + time);
    }
  }
  all.emplace_back(VARCHAR);
  return all;
}();

struct Row {
  std::string_view text;
  std::size_t index = 0, line = 1;
  std::size_t breaks = 0;  // how many CRs and LFs end the rows before this row
  std::size_t filled = 0;  // how many cells are not blank
  std::vector<std::string> cells{""};
  bool has_bad_quote = false;
};
using Rows = std::span<const Row>;

// Splits a sample of a file into rows and cells. DuckDB's reader would report neither line numbers nor the rows that do
// not fit.
struct Split {
  Split(std::string_view text, char delimiter, char escape, std::size_t max_rows) {
    for (std::size_t at = 0, index = 0, line = 1, breaks = 0; at < text.size() && rows.size() < max_rows;) {
      Row row{.text = text.substr(at), .index = index++, .line = line++, .breaks = breaks};
      bool is_quoted = false;
      for (; at < text.size() && (is_quoted || (text[at] != '\r' && text[at] != '\n')); ++at) {
        line += text[at] == '\n' ? 1 : 0;
        if (is_quoted && text[at] == escape && at + 1 < text.size() &&
            (text[at + 1] == '"' || text[at + 1] == escape)) {
          row.cells.back() += text[++at];
        } else if (text[at] == '"' && (is_quoted || row.cells.back().empty() || row.cells.back() == " ")) {
          const std::size_t next = text.find_first_not_of(' ', at + 1);
          row.has_bad_quote |= is_quoted && next < text.size() && text[next] != delimiter && text[next] >= ' ';
          is_quoted = !is_quoted;
        } else {
          text[at] == delimiter && !is_quoted ? row.cells.emplace_back() : row.cells.back() += text[at];
        }
      }
      row.has_bad_quote |= is_quoted;
      row.text.remove_suffix(text.size() - at);
      const std::string_view end = text.substr(at, text.substr(at, 2) == "\r\n" ? 2 : 1);
      at += end.size();
      breaks += end.size();
      if (!end.empty()) {
        line_ends.insert(end.size() == 2 ? R"(\r\n)" : end == "\r" ? R"(\r)" : R"(\n)");
      }
      row.filled = std::ranges::count_if(row.cells, [](const std::string& cell) { return !trim(cell).empty(); });
      if (row.filled == 0 && !row.text.empty() && row.text != R"("")") {
        blank_widths.insert(row.cells.size());
      }
      if (row.filled > 0 || row.has_bad_quote) {
        rows.push_back(std::move(row));
      }
    }
  }

  std::vector<Row> rows;  // only the rows that are not blank
  std::set<std::size_t> blank_widths;
  std::set<std::string> line_ends;
};

bool holds_values(const Row& row) {
  return any_of(row.cells, [](auto& cell) { return kValue.matches(cell) && !kYear.matches(cell); });
}

// Returns how many rows to skip above the header. Those may be titles of one cell, comments, or notes that a blank row
// sets apart. They are skipped only above a row of names that stands out from them: either that row has more cells than
// they do, or both it and the row below it have more filled cells.
std::size_t count_titles(Rows rows) {
  std::size_t titles = rows.size() > 1 && rows[0].text.starts_with("sep=") ? 1 : 0, widest = 0, fullest = 0;
  for (std::size_t i = 1, apart = 0; i < std::min<std::size_t>(rows.size(), 30); ++i) {
    const Row &above = rows[i - 1], &row = rows[i], &below = rows[std::min(i + 1, rows.size() - 1)];
    if (above.filled > 1 && kValue.matches(above.cells[0])) {
      break;
    }
    widest = std::max(widest, above.cells.size());
    fullest = std::max(fullest, above.filled);
    if (row.index > above.index + 1 || (apart == i - 1 && (above.filled == 1 || above.text[0] == '#'))) {
      apart = i;
    }
    const bool is_wider = row.cells.size() > widest && row.cells.size() == below.cells.size();
    const bool is_fuller = fullest <= (&below == &row ? 1 : 2) && std::min(row.filled, below.filled) > fullest;
    const bool stands_out = is_wider || (is_fuller && (row.filled > 2 || holds_values(below)));
    if (apart == i && stands_out && !holds_values(row)) {
      titles = i;
    }
  }
  return titles;
}

// Returns the delimiter that splits most of the rows, and most consistently into the same number of cells. A '|' that
// the first line lacks is more often part of a value.
char find_delimiter(std::string_view text, char escape) {
  std::pair<std::size_t, char> best{0, ','};
  for (const char delimiter : {'\t', ';', ',', '|'}) {
    const std::vector<Row> all = Split(text, delimiter, escape, 60).rows;
    const Rows rows = Rows(all).subspan(count_titles(all));
    const std::size_t wide = std::ranges::count_if(rows, [](const Row& row) { return row.cells.size() > 1; });
    std::size_t alike = 1;
    for (std::size_t i = 1; i < rows.size(); ++i) {
      alike += rows[i].cells.size() > 1 && rows[i].cells.size() == rows[i - 1].cells.size() ? 1 : 0;
    }
    if (wide == 0 || 2 * wide < rows.size() || alike <= best.first) {
      continue;
    }
    const bool has_title =
        rows.size() < all.size() && (holds_values(rows.back()) || all[0].text.find(' ') != std::string::npos);
    if (delimiter != '|' || all[0].cells.size() > 1 || (has_title && alike == rows.size())) {
      best = {alike, delimiter};
    }
  }
  return best.second;
}

// Looks at the first row's cells that stand above columns of numbers or dates. Returns how many of those cells are
// text, and so look like labels, and how many look like further values.
std::pair<int, int> labels_and_values(Rows rows) {
  std::pair<int, int> counts;
  const Rows below = rows.first(std::min<std::size_t>(rows.size(), 50)).subspan(1);
  for (std::size_t column = 0; column < rows[0].cells.size(); ++column) {
    const auto is_value = [&](const Row& row) { return kValue.matches(row.cells[column]); };
    const auto is_text = [&](const Row& row) { return !is_value(row) && !kNoValue.matches(row.cells[column]); };
    if (trim(rows[0].cells[column]).empty() || any_of(below, is_text)) {
      continue;
    }
    is_text(rows[0]) ? counts.first += any_of(below, is_value) : ++counts.second;
  }
  return counts;
}

bool ends_in_totals(Rows rows) {
  if (rows.size() < 4 || !any_of(rows.back().cells, [&](auto& cell) { return kTotal.matches(cell); })) {
    return false;
  }
  return any_of(std::views::iota(std::size_t{0}, rows[0].cells.size()), [&](std::size_t i) {
    const auto number = [&](auto& row) {
      return strtod(duckdb::StringUtil::Replace(row.cells[i], ",", ".").c_str(), nullptr);
    };
    const double sum = std::transform_reduce(rows.begin() + 1, rows.end() - 1, 0.0, std::plus(), number);
    return std::abs(number(rows.back()) - sum) < 1e-6 * std::abs(sum);
  });
}

// What files must have in common to be read in one call of read_csv.
struct Shape {
  std::string arguments;
  duckdb::vector<std::string> names;
  std::string text_marks;  // each column's mark (see Reading), for use if the column is text
  char mark = '.';
  bool has_header = true, has_blank_rows = false;

  bool operator==(const Shape&) const = default;
};

struct Column : TextColumn {
  std::string doubt;  // the error to raise if the order of day, month and year stays ambiguous
  [[nodiscard]] bool has_two_orders() const {
    return readings.size() > 2 && !readings[0]->format.Empty() && readings[0]->format.format_specifier[1] != 'Y';
  }
};
using Columns = duckdb::case_insensitive_map_t<Column>;

std::string complaint(const DataFile& file, const Row& row, std::string_view cause) {
  return std::format(R"(Line {} of "{}" {}. Correct the file, or read it with read_csv and its options.)", row.line,
                     file.path.string(), cause);
}

void check_rows(const DataFile& file, Rows rows, bool is_whole) {
  const std::size_t width = rows[0].cells.size();
  for (const Row& row : rows.subspan(1)) {
    if (row.cells == rows[0].cells && width > 1 && !holds_values(row)) {
      throw IoError(complaint(file, row, "repeats the header"));
    }
    if (row.cells.size() == width) {
      continue;
    }
    throw IoError(complaint(file, row,
                            std::format("has {} field(s), but line {} has {}", row.cells.size(), rows[0].line, width)));
  }
  const auto [labels, gaps] =
      rows.size() > 3 && !holds_values(rows[1]) ? labels_and_values(rows.subspan(1)) : std::pair(0, 0);
  if (labels > 1 ||
      (labels == 1 && std::cmp_equal(rows[1].filled, 1 + gaps) && width > 2 && rows[1].cells[0].empty())) {
    throw IoError(complaint(file, rows[1], "looks like a second header: it has text above columns of numbers"));
  }
  const auto last = std::find_if(rows.rbegin(), rows.rend() - 1,
                                 [](const Row& row) { return row.filled > 1 || row.index > (&row - 1)->index + 1; });
  if (is_whole && width > 1 && last->filled == 1 && &*last != rows.data() && kWords.find_in(last->cells[0])) {
    throw IoError(complaint(file, *last, "looks like a note under the table"));
  }
  if (is_whole && ends_in_totals(rows)) {
    throw IoError(complaint(file, rows.back(), "is a row of totals"));
  }
}

void add_columns(const DataFile& file, Rows rows, bool is_whole, Shape& shape, Columns& columns) {
  const std::vector<std::string>& first = rows[0].cells;
  const bool is_padded =
      first.size() > 1 && std::all_of(first.begin() + 1, first.end(), [](auto& cell) { return cell[0] == ' '; });
  for (std::size_t i = 0; i < first.size(); ++i) {
    const std::string made_up = std::format("column{:0{}}", i, std::to_string(first.size() - 1).size());
    shape.names.emplace_back(shape.has_header && !trim(first[i]).empty() ? trim(first[i]) : made_up);
    const bool is_unused =
        shape.has_header && !any_of(rows, [&](const Row& row) { return !trim(row.cells[i]).empty(); });
    shape.text_marks += is_unused ? '0' : is_padded ? ' ' : '-';
  }
  duckdb::QueryResult::DeduplicateColumns(shape.names);
  for (std::size_t i = 0; i < first.size(); ++i) {
    Column& column = columns[shape.names[i]];
    for (const Row& row : rows.subspan(shape.has_header ? 1 : 0)) {
      const std::string_view text = trim(row.cells[i]), start = text.substr(0, text.find_first_of("/-.") + 1);
      if (!text.empty()) {
        column.add(text, shape.mark, kReadings);
      }
      // A date such as 01/01/2024 reads the same whether the day or the month comes first.
      const bool reads_alike = is_whole && text.substr(start.size()).starts_with(start);
      if (!column.has_two_orders() || !column.doubt.empty() || reads_alike) {
        continue;
      }
      column.doubt =
          complaint(file, row, std::format("has {}, which could start with the day or the month or the year", text));
    }
  }
}

// Returns the file's shape, which has no names if the file is blank.
Shape examine(const DataFile& file, std::size_t sample_bytes, const FileInspector& inspector, Columns& columns,
              std::vector<SkippedLine>& skipped) {
  const TextStart sample = inspector.read_text(file, sample_bytes);
  const char escape = kEscapedQuote.find_in(sample.text) && !kDoubledQuote.find_in(sample.text) ? '\\' : '"';
  const char delimiter = find_delimiter(sample.text, escape);
  Split split(sample.text, delimiter, escape, SIZE_MAX);
  std::vector<Row>& all = split.rows;
  if (!sample.is_whole && all.size() > 1) {
    all.pop_back();
  }
  if (all.empty()) {
    return {};
  }
  if (const auto bad = std::ranges::find(all, true, &Row::has_bad_quote); bad != all.end()) {
    throw IoError(complaint(file, *bad, "has a quote that is not closed, or text after a closing quote"));
  }
  const std::size_t titles = count_titles(all);
  for (const Row& row : Rows(all).first(titles)) {
    skipped.push_back({file.path, row.line, std::string(row.text)});
  }
  const Rows rows = Rows(all).subspan(titles);
  check_rows(file, rows, sample.is_whole);

  Shape shape;
  const auto [labels, values] = labels_and_values(rows);
  shape.has_header = titles > 0 || labels > 0 || values == 0;
  const bool commas = delimiter != ',' && kDecimalComma.find_in(sample.text);
  const bool points = kDecimalPoint.find_in(sample.text).has_value();
  shape.mark = commas && !points ? ',' : delimiter == ';' && commas == points ? '?' : '.';
  add_columns(file, rows, sample.is_whole, shape, columns);

  // DuckDB misses a quote after a byte-order mark, and so takes line breaks inside that cell for ends of rows.
  const std::size_t hidden = sample.has_byte_order_mark && sample.text[0] == '"' && shape.has_header
                                 ? std::ranges::count_if(all[0].cells[0], [](char c) { return c == '\r' || c == '\n'; })
                                 : 0;
  // Lines of only spaces need null_padding. That option hides short rows, so it is safe only if the sample covered the
  // whole file.
  const std::size_t width = rows[0].cells.size();
  const bool pads = sample.is_whole && any_of(split.blank_widths, [&](std::size_t blank) { return blank != width; });
  const bool is_mixed = split.line_ends.size() != 1 || hidden > 0 || pads;
  shape.has_blank_rows = !split.blank_widths.empty() || (width == 1 && split.line_ends.size() > 1) ||
                         kBlankEnd.find_in(inspector.read_end(file, 4096));
  // With `nullstr` empty, one empty field too many is an error. But in a file of one column, an empty line is a NULL.
  shape.arguments = std::format(
      R"({}, encoding = '{}', auto_detect = false, header = false, delim = '{}', quote = '"', escape = '{}', )"
      "new_line = '{}', skip = {}, parallel = {}, null_padding = {}, nullstr = [{}]::VARCHAR[]",
      compression_argument(file.compression), sample.encoding, delimiter, escape,
      is_mixed ? R"(\n)" : *split.line_ends.begin(),
      (is_mixed ? rows[0].breaks + hidden : rows[0].index) + (shape.has_header ? 1 : 0), !is_mixed, pads,
      width > 1 && !pads ? "" : "''");
  return shape;
}

std::string scan_of(const Shape& shape, const std::string& files, const Columns& columns) {
  std::vector<std::string> types, notations, unused, filled, filters{"true"};
  for (std::size_t i = 0; i < shape.names.size(); ++i) {
    const Column& column = columns.at(shape.names[i]);
    if (column.has_two_orders() && !column.doubt.empty()) {
      throw IoError(column.doubt);
    }
    const std::string name = quote_name(shape.names[i]);
    const Reading reading = shape.text_marks[i] == '0' ? VARCHAR : column.best();
    types.push_back(std::format("{}: '{}'", name, duckdb::LogicalType(reading.type).ToString()));
    notations.push_back(
        quote_string((reading.type == VARCHAR ? shape.text_marks[i] : shape.mark) + reading.format.format_specifier));
    filled.push_back(reading.type == VARCHAR ? "trim(" + name + ", ' \t') <> ''" : name + " IS NOT NULL");
    // An unused column is still read, so that a later value in it is an error.
    if (shape.text_marks[i] == '0') {
      filters.push_back(unused.emplace_back(name) + " IS NULL");
    }
  }
  if (shape.has_blank_rows) {
    filters.push_back('(' + join(filled, " OR ") + ')');
  }
  return std::format("SELECT * {} FROM read_csv({}, {}, columns = {{{}}}, {} = [{}]) WHERE {}",
                     unused.empty() ? "" : "EXCLUDE (" + join(unused) + ')', files, shape.arguments, join(types),
                     kNotationsOption, join(notations), join(filters, " AND "));
}

}  // namespace

std::vector<std::string> csv_scans(const TableFiles& table, const FileInspector& inspector,
                                   std::vector<SkippedLine>& skipped) {
  Columns columns;
  std::vector<std::pair<Shape, std::vector<DataFile>>> groups;
  for (std::size_t examined = 0; const DataFile& file : table.files) {
    const Shape shape = examine(file, ++examined <= 16 ? 1 << 20 : 1 << 16, inspector, columns, skipped);
    if (shape.names.empty()) {
      continue;
    }
    if (!groups.empty() && shape.has_header != groups[0].first.has_header) {
      throw IoError(std::format(R"(Only one of "{}" and "{}" seems to have a header)",
                                groups[0].second[0].path.string(), file.path.string()));
    }
    const auto group = std::ranges::find_if(groups, [&](const auto& known) { return known.first == shape; });
    (group == groups.end() ? groups.emplace_back(shape, std::vector<DataFile>()) : *group).second.push_back(file);
  }
  std::vector<std::string> scans;
  scans.reserve(groups.size());
  for (const auto& [shape, files] : groups) {
    scans.push_back(scan_of(shape, file_arguments(files, table), columns));
  }
  return scans;
}

}  // namespace merganser
