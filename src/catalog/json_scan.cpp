// Makes the scans of JSON files. DuckDB finds the records' structure, but the values' types are worked out here,
// because DuckDB takes 1-2-3 for a date.

#include "catalog/file_scan.h"
#include "duck/readers/file_list_reader.h"
#include "duck/readers/text_binding.h"
#include "duck/readers/text_values.h"
#include "duck/sql_text.h"
#include "merganser/error.h"

namespace merganser {
namespace {

using enum duckdb::LogicalTypeId;
using duckdb::LogicalType;
using Values = duckdb::case_insensitive_map_t<TextColumn>;  // keyed by the values' path within a record

// Adds the values in `text`, which DuckDB takes to be of the `guessed` type. Returns the type that suits all the values
// so far.
LogicalType add_values(const LogicalType& guessed, duckdb::Vector& text, std::size_t count, const std::string& place,
                       Values& values) {
  static const std::vector<Reading> numbers = {BIGINT, HUGEINT, DOUBLE, VARCHAR};
  static const std::vector<Reading> strings = {TIME, DATE, TIMESTAMP, TIMESTAMP_NS, TIMESTAMP_TZ, VARCHAR};
  if (guessed.id() == STRUCT) {
    auto fields = duckdb::StructType::GetChildTypes(guessed);
    for (std::size_t i = 0; auto& [name, type] : fields) {
      type = add_values(type, *duckdb::StructVector::GetEntries(text)[i++], count, place + quote_name(name), values);
    }
    return LogicalType::STRUCT(fields);
  }
  if (guessed.IsNested()) {
    const LogicalType entry = add_values(duckdb::ListType::GetChildType(guessed), duckdb::ListVector::GetEntry(text),
                                         duckdb::ListVector::GetListSize(text), place + "[]", values);
    return guessed.id() == LIST ? LogicalType::LIST(entry)
                                : LogicalType::MAP(VARCHAR, duckdb::StructType::GetChildType(entry, 1));
  }
  if (guessed.id() == BOOLEAN || as_text(guessed) != LogicalType::VARCHAR) {
    return guessed;
  }
  TextColumn& column = values[place + (guessed.IsNumeric() ? "number" : "string")];
  // DuckDB may have sampled other records than these, so a value that needs its guessed type is added too.
  if (guessed.IsNumeric()) {
    column.add(guessed.id() == BIGINT ? "0" : guessed.id() == HUGEINT ? "10000000000000000000" : "0.5", 'j', numbers);
  }
  for (std::size_t row = 0; row < count; ++row) {
    const auto& cell = duckdb::FlatVector::GetData<duckdb::string_t>(text)[row];
    if (!duckdb::FlatVector::IsNull(text, row)) {
      column.add({cell.GetData(), cell.GetSize()}, 'j', strings);
    }
  }
  return column.best().type;
}

// Checks the raw text for what DuckDB would miss. DuckDB takes an array that is cut short for a whole array, and it
// rounds a fraction as soon as it has parsed it.
void check_text(const DataFile& file, const TextStart& start, const FileInspector& inspector) {
  const std::string_view text = start.text;
  if (start.encoding != "utf-8") {
    throw IoError(std::format("\"{}\" is UTF-16, and JSON must be UTF-8", file.path.string()));
  }
  if (trim(inspector.read_end(file, 64)).ends_with(',')) {
    throw IoError(std::format("\"{}\" is cut short after a comma", file.path.string()));
  }
  for (std::size_t at = 0, quotes = 0; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    quotes += text[at] == '"' ? 1 : 0;
    if (quotes % 2 == 1 || std::isdigit(text[at]) == 0) {
      continue;
    }
    const std::string_view number = text.substr(at, text.find_first_not_of("0123456789.eE+-", at) - at);
    at += number.size() - 1;
    if (double value = 0; number.size() > 15 && number.find('.') != std::string::npos && at + 1 < text.size() &&
                          !Reading(DOUBLE).read(number, 'j', &value)) {
      throw IoError(std::format(
          R"(Line {} of "{}" has {}, which a DOUBLE cannot hold. Save it as a string, or let read_json round it.)",
          std::ranges::count(text.substr(0, at), '\n') + 1, file.path.string(), number));
    }
  }
}

// The files that one call of read_json reads.
struct JsonGroup {
  std::vector<DataFile> files;
  std::string format, keys;
  duckdb::child_list_t<LogicalType> columns;

  [[nodiscard]] std::string scan(
      const TableFiles& table,
      const std::function<LogicalType(const std::string&, const LogicalType&)>& type_of) const {
    std::vector<std::string> types;
    for (const auto& [name, type] : columns) {
      types.push_back(quote_name(name) + ": " + quote_string(type_of(name, type).ToString()));
    }
    return std::format("FROM read_json({}, {}, columns = {{{}}}, {} = [{}])", file_arguments(files, table), format,
                       join(types), kNotationsOption, keys);
  }
};

}  // namespace

std::vector<std::string> json_scans(const TableFiles& table, const FileInspector& inspector) {
  std::map<std::string, JsonGroup, std::greater<>> groups;
  const auto add_bytes = [](std::uint64_t sum, const DataFile& file) { return sum + file.bytes; };
  const bool sees_all =
      std::accumulate(table.files.begin(), table.files.end(), std::uint64_t{0}, add_bytes) <= 32 << 20;
  for (const DataFile& file : table.files) {
    const TextStart start = inspector.read_text(file, 65536 + (sees_all ? file.bytes : 0));
    check_text(file, start, inspector);
    if (start.is_whole && start.text.find_first_not_of("[] \t\r\n") == std::string::npos) {
      continue;
    }
    // DuckDB does not see an array after a byte-order mark.
    const bool is_array = start.has_byte_order_mark && trim(start.text).starts_with('[');
    groups[compression_argument(file.compression) + (is_array ? ", format = 'array'" : "")].files.push_back(file);
  }
  Values values;
  for (auto& [format, group] : groups) {
    inspector.bind(
        std::format("FROM read_json({}, {}, field_appearance_threshold = 0{})", file_arguments(group.files, {}), format,
                    sees_all ? ", sample_size = -1, maximum_sample_files = -1" : ""),
        [&](const duckdb::LogicalGet& get, const duckdb::MultiFileBindData& scan) {
          for (std::size_t i = 0; const std::string& key : json_keys(scan)) {
            group.keys += (i > 0 ? ", " : "") + quote_string(key);
            group.columns.emplace_back(get.names[i], get.returned_types[i]), ++i;
          }
          group.format = format + std::format(", records = '{}'", has_records(scan));
        });
    const auto rows = inspector.query(group.scan({}, [](auto&, auto& type) { return as_text(type); }) +
                                      (sees_all ? "" : " LIMIT 50000"));
    while (const auto chunk = rows->Fetch()) {
      for (std::size_t i = 0; const auto& [name, type] : group.columns) {
        add_values(type, chunk->data[i++], chunk->size(), name, values);
      }
    }
  }
  std::vector<std::string> scans;
  scans.reserve(groups.size());
  for (const auto& [format, group] : groups) {
    scans.push_back(group.scan(table, [&](const std::string& name, const LogicalType& type) {
      duckdb::Vector nothing(as_text(type));
      return add_values(type, nothing, 0, name, values);
    }));
  }
  return scans;
}

}  // namespace merganser
