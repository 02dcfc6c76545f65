#include "tables/csv_shape.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>

#include "duck/sql_text.h"
#include "merganser/error.h"
#include "tables/text_encoding.h"

namespace merganser {
namespace {

constexpr std::size_t kMaxTitleRows = 30;
constexpr std::size_t kRowsToChooseDelimiter = 200;

struct Record {
  std::vector<std::string> fields;
  std::size_t line = 0;  // from 1
  bool quoted = false;
  bool malformed = false;  // text follows a closing quote

  [[nodiscard]] std::size_t filled() const {
    return static_cast<std::size_t>(std::ranges::count_if(fields, [](const auto& f) { return !trim(f).empty(); }));
  }
  [[nodiscard]] bool is_blank() const { return !quoted && filled() == 0; }
};

class RecordReader {
 public:
  RecordReader(std::string_view text, const CsvDialect& dialect)
      : rest_(text), delimiter_(dialect.delimiter), escape_(dialect.escape) {}

  // A sample's last record may be cut short, and is left out unless `is_whole`.
  std::vector<Record> read(bool is_whole, std::size_t limit) {
    std::vector<Record> records;
    while (!rest_.empty() && records.size() < limit) {
      records.push_back(read_record());
    }
    if (!is_whole && rest_.empty() && records.size() > 1) {
      records.pop_back();
    }
    return records;
  }

  [[nodiscard]] bool saw_mixed_line_ends() const { return line_ends_.size() > 1; }

 private:
  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) {
      return false;
    }
    rest_.remove_prefix(text.size());
    return true;
  }

  [[nodiscard]] bool at_field_end() const {
    return rest_.empty() || rest_[0] == '\n' || rest_[0] == '\r' ||
           (rest_[0] == delimiter_[0] && rest_.starts_with(delimiter_));
  }

  Record read_record() {
    Record record{.fields = {}, .line = line_};
    read_field(record);
    while (take(delimiter_)) {
      read_field(record);
    }
    for (const std::string_view line_end : {"\r\n", "\n", "\r"}) {
      if (take(line_end)) {
        line_ends_.insert(line_end);
        break;
      }
    }
    ++line_;
    return record;
  }

  void read_field(Record& record) {
    std::string& field = record.fields.emplace_back();
    const bool quoted = take("\"") || take(" \"");
    if (quoted) {
      record.quoted = true;
      read_quoted(field);
    }
    for (; !at_field_end(); rest_.remove_prefix(1)) {
      // With ", " a quote inside a field may have opened one that follows a bare comma.
      record.malformed |= quoted ? rest_[0] != ' ' : rest_[0] == '"' && delimiter_.size() > 1;
      field += rest_[0];
    }
  }

  void read_quoted(std::string& field) {
    for (; !rest_.empty(); rest_.remove_prefix(1)) {
      if (rest_.size() > 1 && rest_[0] == escape_ && (rest_[1] == '"' || rest_[1] == escape_)) {
        rest_.remove_prefix(1);
      } else if (take("\"")) {
        return;
      }
      line_ += rest_[0] == '\n' ? 1U : 0U;
      field += rest_[0];
    }
  }

  std::string_view rest_;
  std::string delimiter_;
  char escape_;
  std::size_t line_ = 1;
  std::set<std::string_view> line_ends_;
};

struct Fit {
  std::size_t width = 1;  // the commonest, and on a tie the widest
  std::size_t rows = 0;   // that are well formed and have it
};

// Rows of one field count only where they prevail, since titles may outnumber a short table's rows.
Fit fit_of(std::span<const Record> records) {
  std::map<std::size_t, std::size_t> rows_by_width;
  std::size_t last_width = 1;
  for (const Record& record : records) {
    if (!record.is_blank() && !record.malformed) {
      last_width = record.fields.size();
      ++rows_by_width[last_width];
    }
  }
  if (last_width > 1 && rows_by_width[last_width] > 1) {
    rows_by_width.erase(1);
  }
  Fit best;
  for (const auto& [width, rows] : rows_by_width) {
    if (rows >= best.rows) {
      best = {width, rows};
    }
  }
  return best;
}

// Excel's way to name the delimiter: a first line such as "sep=;".
std::optional<std::string> declared_delimiter(std::string_view text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (constexpr std::string_view kKey = "sep="; line.size() == kKey.size() + 1 && line.starts_with(kKey)) {
    return std::string(line.substr(kKey.size()));
  }
  return std::nullopt;
}

CsvDialect choose_dialect(std::string_view text, bool is_whole) {
  std::vector<std::string> delimiters = {",", "\t", ";", "|", ", ", "; "};
  if (const auto declared = declared_delimiter(text)) {
    delimiters = {*declared};
  }
  CsvDialect best;
  std::tuple<bool, std::size_t, std::size_t, std::size_t> best_score;
  for (const std::string& delimiter : delimiters) {
    for (const char escape : {'"', '\\'}) {
      CsvDialect dialect;
      dialect.delimiter = delimiter;
      dialect.escape = escape;
      const Fit fit = fit_of(RecordReader(text, dialect).read(is_whole, kRowsToChooseDelimiter));
      const std::tuple score(fit.width > 1, fit.rows, fit.width, fit.width > 1 ? delimiter.size() : 0);
      if (score > best_score) {
        best = dialect;
        best_score = score;
      }
    }
  }
  return best;
}

// Above the header there may be blank rows, lines of one cell, and notes such as "Exported:,Monday" that
// a blank row sets apart from the table.
std::size_t count_title_rows(std::span<const Record> records, std::size_t width) {
  std::size_t titles = 0;
  std::size_t widest_note = 0;
  for (std::size_t i = 0; i < std::min(records.size(), kMaxTitleRows); ++i) {
    const Record& record = records[i];
    if (record.is_blank()) {
      titles = i + 1;
      continue;
    }
    const bool narrow = record.fields.size() < width;
    const bool padded = !record.fields[0].empty() && record.filled() <= 2 && record.filled() < width;
    if (!narrow && !padded) {
      return titles;
    }
    widest_note = std::max(widest_note, record.filled());
    const bool comment = narrow && record.fields[0].starts_with('#');
    if (titles == i && (comment || (record.filled() == 1 && (narrow || width > 2)))) {
      titles = i + 1;
    }
  }
  // No row is fuller than a note, so those were the table's own rows.
  return widest_note == 0 ? titles : 0;
}

std::optional<double> as_number(std::string_view field) {
  field = trim(field);
  double number = 0;
  const auto [end, error] = std::from_chars(field.begin(), field.end(), number);
  return error == std::errc() && end == field.end() ? std::optional(number) : std::nullopt;
}

// The sum of a column that holds only numbers and gaps, and at least two numbers.
std::optional<double> sum_of(std::span<const Record> rows, std::size_t column) {
  double sum = 0;
  std::size_t numbers = 0;
  for (const Record& row : rows) {
    if (const auto number = as_number(row.fields[column])) {
      sum += *number;
      ++numbers;
    } else if (!trim(row.fields[column]).empty()) {
      return std::nullopt;
    }
  }
  return numbers >= 2 ? std::optional(sum) : std::nullopt;
}

// Units or a second row of names would turn every numeric column into text.
bool has_second_header(std::span<const Record> rows) {
  std::size_t labelled = 0;
  for (std::size_t column = 0; rows.size() > 2 && column < rows[1].fields.size(); ++column) {
    if (!sum_of(rows.subspan(2), column)) {
      continue;
    }
    const std::string cell = lower_case(trim(rows[1].fields[column]));
    if (as_number(cell) || cell == "na" || cell == "n/a" || cell == "null") {
      return false;
    }
    labelled += cell.empty() ? 0U : 1U;
  }
  return labelled >= 2 || (labelled == 1 && rows[1].filled() == 1 && rows[1].fields.size() > 2);
}

bool has_totals_row(std::span<const Record> rows) {
  if (rows.size() < 4) {
    return false;
  }
  const std::vector<std::string>& last = rows.back().fields;
  const auto is_label = [](const std::string& field) {
    const std::string label = lower_case(trim(field));
    return label == "total" || label == "totals" || label == "total:" || label == "grand total" || label == "sum";
  };
  if (std::ranges::none_of(last, is_label)) {
    return false;
  }
  for (std::size_t column = 0; column < last.size(); ++column) {
    const auto total = as_number(last[column]);
    const auto sum = sum_of(rows.subspan(1, rows.size() - 2), column);
    if (total && sum && *sum != 0 && std::abs(*total - *sum) <= 1e-6 * std::abs(*sum)) {
      return true;
    }
  }
  return false;
}

// "1,234" could hold a thousands mark, so it takes another count of decimals to tell.
bool uses_decimal_comma(std::span<const Record> rows) {
  bool seen = false;
  for (const Record& row : rows) {
    for (std::string field : row.fields) {
      if (field.find('.') != std::string::npos && as_number(field)) {
        return false;
      }
      if (const std::size_t comma = field.find(','); comma != std::string::npos) {
        field[comma] = '.';
        seen |= as_number(field) && field.size() - comma != 4;
      }
    }
  }
  return seen;
}

[[noreturn]] void refuse(std::string_view path, const Record& record, std::string_view cause) {
  throw IoError(std::format("Line {} of \"{}\" {}. Correct the file, or read it with read_csv and its options.",
                            record.line, path, cause));
}

void check_rows(std::span<const Record> rows, bool is_whole, std::string_view path) {
  const std::size_t width = rows.front().fields.size();
  for (const Record& row : rows) {
    if (row.malformed) {
      refuse(path, row, "has text after a closing quote");
    }
    if (row.fields.size() != width) {
      refuse(path, row,
             std::format("has {} field(s), but line {} has {}", row.fields.size(), rows.front().line, width));
    }
  }
  if (has_second_header(rows)) {
    refuse(path, rows[1], "looks like a second header: it has text above columns of numbers");
  }
  if (is_whole && has_totals_row(rows)) {
    refuse(path, rows.back(), "is a row of totals, which would be counted as data");
  }
}

void note_blank_row(const Record& record, CsvShape& shape) {
  const std::string& first = record.fields.front();
  shape.has_blank_rows |= record.fields.size() > 1 || !first.empty();
  std::vector<std::string>& space_lines = shape.dialect.space_lines;
  if (record.fields.size() == 1 && !first.empty() && std::ranges::count(space_lines, first) == 0) {
    space_lines.push_back(first);
  }
}

}  // namespace

CsvShape find_csv_shape(std::string_view sample, bool is_whole, std::string_view path) {
  const DecodedText decoded = decode_text(sample, path);
  CsvShape shape;
  shape.dialect = choose_dialect(decoded.text, is_whole);
  shape.dialect.utf16 = decoded.was_utf16;
  RecordReader reader(decoded.text, shape.dialect);
  std::vector<Record> records = reader.read(is_whole, decoded.text.size());
  shape.dialect.mixed_line_ends = reader.saw_mixed_line_ends();

  const std::size_t width = fit_of(records).width;
  const std::size_t titles =
      std::max<std::size_t>(count_title_rows(records, width), declared_delimiter(decoded.text) ? 1 : 0);
  shape.dialect.skipped_lines = titles;
  std::vector<Record> rows;
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (i < titles) {
      shape.has_title |= !records[i].is_blank();
    } else if (!records[i].is_blank()) {
      rows.push_back(std::move(records[i]));
    } else if (width > 1) {
      note_blank_row(records[i], shape);
    }
  }
  if (rows.empty()) {
    return shape;
  }
  if (!is_whole) {
    // Reading past such lines means padding short rows, which is safe only where all rows were seen.
    shape.dialect.space_lines.clear();
  }
  check_rows(rows, is_whole, path);
  shape.dialect.decimal_comma = !shape.dialect.delimiter.starts_with(',') && uses_decimal_comma(rows);
  const auto starts_with_space = [](const std::string& field) { return field.starts_with(' '); };
  shape.dialect.padded_fields =
      width > 1 && std::all_of(rows[0].fields.begin() + 1, rows[0].fields.end(), starts_with_space);
  for (Record& row : rows) {
    shape.rows.push_back(std::move(row.fields));
  }
  return shape;
}

}  // namespace merganser
