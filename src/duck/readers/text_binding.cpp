#include "duck/readers/text_binding.h"

#include <atomic>

#include "duck/readers/file_list_reader.h"
#include "duck/readers/pattern.h"
#include "duck/sql_text.h"
#include "duckdb/common/exception/conversion_exception.hpp"
#include "duckdb/common/operator/cast_operators.hpp"
#include "duckdb/execution/operator/csv_scanner/csv_file_scanner.hpp"
#include "duckdb/function/table/read_csv.hpp"
#include "json_scan.hpp"

namespace merganser {
namespace {

using duckdb::ClientContext;
using duckdb::MultiFileBindData;
using duckdb::TableFunctionBindInput;
using duckdb::Value;
using BoundCall = duckdb::unique_ptr<duckdb::FunctionData>;

// DuckDB's original callbacks, which are the same in every database.
std::atomic<duckdb::table_function_bind_t> plain_csv_bind;
std::atomic<duckdb::table_function_bind_t> plain_json_bind;
std::atomic<duckdb::table_function_type_pushdown_t> plain_type_pushdown;

bool is_given(const TableFunctionBindInput& input, std::initializer_list<const char*> options) {
  return std::ranges::any_of(options, [&](const char* option) { return input.named_parameters.contains(option); });
}

BoundCall bind_csv(ClientContext& client, TableFunctionBindInput& input, FileListReader::Types& types,
                   FileListReader::Names& names) {
  auto& given = input.named_parameters;
  // The CSV reader can crash on a malformed value that spans two buffers, and with tiny buffers most values do.
  constexpr std::uint64_t kMinBufferBytes = 65536;
  if (const auto size = given.find("buffer_size"); size != given.end() && !size->second.IsNull()) {
    size->second = Value::UBIGINT(std::max(size->second.GetValue<std::uint64_t>(), kMinBufferBytes));
  }
  BoundCall call = plain_csv_bind.load()(client, input, types, names);
  auto& scan = call->Cast<MultiFileBindData>();
  duckdb::CSVReaderOptions& options = scan.bind_data->Cast<duckdb::ReadCSVData>().options;
  // Without its sniffer, DuckDB cannot read the doubled quotes that it writes.
  if (auto& dialect = options.dialect_options.state_machine_options;
      !options.auto_detect && !is_given(input, {"escape"})) {
    dialect.escape.Set(dialect.quote.GetValue(), /*by_user=*/false);
  }
  if (options.auto_detect && !options.columns_set && !options.ignore_errors.GetValue() &&
      !is_given(input, {"decimal_separator", "thousands", "force_not_null"})) {
    const auto& typed = options.sql_types_per_column;
    for (duckdb::idx_t column = typed.empty() ? options.sql_type_list.size() : 0; column < names.size(); ++column) {
      if (!typed.contains(names[column])) {
        FileListReader::of(scan).guessed_columns.insert(column);
      }
    }
  }
  return call;
}

void take_casts(ClientContext& client, duckdb::optional_ptr<duckdb::FunctionData> call,
                const duckdb::unordered_map<duckdb::idx_t, duckdb::LogicalType>& types) {
  FileListReader& reader = FileListReader::of(call->Cast<MultiFileBindData>());
  for (const auto& [column, type] : types) {
    if (type == call->Cast<MultiFileBindData>().types[column]) {
      continue;
    }
    reader.guessed_columns.erase(column);
    reader.has_taken_casts = true;
  }
  plain_type_pushdown.load()(client, call, types);
}

BoundCall bind_json(ClientContext& client, TableFunctionBindInput& input, FileListReader::Types& types,
                    FileListReader::Names& names) {
  BoundCall call;
  try {
    call = plain_json_bind.load()(client, input, types, names);
  } catch (const duckdb::InternalException&) {
    // DuckDB fails an assertion when it considers a MAP for an object in which only some values are lists. So the call
    // is bound again with that inference off.
    input.named_parameters["map_inference_threshold"] = Value::BIGINT(-1);
    call = plain_json_bind.load()(client, input, types, names);
  }
  auto& scan = call->Cast<MultiFileBindData>();
  auto& json = scan.bind_data->Cast<duckdb::JSONScanData>();
  FileListReader& reader = FileListReader::of(scan);
  if (!reader.notations.empty()) {
    json.key_names.assign(reader.notations.begin(), reader.notations.end());
    json.transform_options.error_unknown_key = true;
  } else if (json.options.auto_detect && !json.options.ignore_errors) {
    for (duckdb::idx_t column = 0; column < names.size(); ++column) {
      reader.guessed_columns.insert(column);
    }
  }
  return call;
}

// Returns "Line N" for the line that holds the value, or "A record" if the line cannot be found. DuckDB's readers do
// not report a row's line, so the file is searched for the value in its column or under its key.
std::string line_with(ClientContext& client, duckdb::BaseFileReader& file, duckdb::idx_t column,
                      const std::string& value) {
  const bool is_csv = file.UseCastMap();
  // A pipe cannot be read again, and RE2 allows no repeat count above 1000.
  if (duckdb::FileSystem::GetFileSystem(client).IsPipe(file.GetFileName()) || (is_csv && column > 1000)) {
    return "A record";
  }
  duckdb::CSVReaderOptions options = is_csv ? file.Cast<duckdb::CSVFileScan>().options : duckdb::CSVReaderOptions();
  if (!is_csv) {
    options.compression = file.Cast<duckdb::JSONReader>().GetOptions().compression;
  }
  const Pattern pattern(
      is_csv ? std::format(R"((?:^|[\r\n])(?:(?: ?"(?:[^"]|"")*"|[^{0}\r\n]*){0}){{{1}}} *"? *{2} *"?(?:{0}|\r|\n|$))",
                           Pattern::quote(options.GetDelimiter().empty() ? "," : options.GetDelimiter()), column,
                           Pattern::quote(value))
             : Pattern::quote('"' + file.columns[column].name) + R"("\s*:\s*"?)" + Pattern::quote(value));
  const auto handle = duckdb::CSVFileHandle::OpenFile(client, file.file, options);
  std::string rest, block(std::size_t{1} << 20, '\0');
  for (std::size_t line = 1, size = 1; size > 0 && !client.IsInterrupted();) {
    size = handle->Read(block.data(), block.size());
    std::string lines = rest + block.substr(0, size);
    rest = size == 0 ? "" : lines.substr(lines.find_last_of("\r\n") + 1);
    lines.resize(lines.size() - rest.size());
    const std::optional<std::size_t> start = pattern.find_in(lines);
    if (start) {
      lines.resize(*start + 1);
    }
    line += std::max(std::ranges::count(lines, '\n'), std::ranges::count(lines, '\r'));
    if (start) {
      return std::format("Line {}", line);
    }
  }
  return "A record";
}

}  // namespace

void correct_csv_binding(duckdb::TableFunction& function) {
  plain_csv_bind = std::exchange(function.bind, bind_csv);
  plain_type_pushdown = std::exchange(function.type_pushdown, take_casts);
  function.named_parameters[kNotationsOption] = duckdb::LogicalType::LIST(duckdb::LogicalType::VARCHAR);
}

void correct_json_binding(duckdb::TableFunction& function) {
  plain_json_bind = std::exchange(function.bind, bind_json);
  function.named_parameters[kNotationsOption] = duckdb::LogicalType::LIST(duckdb::LogicalType::VARCHAR);
}

std::vector<std::string> json_keys(const MultiFileBindData& scan) {
  return scan.bind_data->Cast<duckdb::JSONScanData>().key_names;
}

bool has_records(const MultiFileBindData& scan) {
  return scan.bind_data->Cast<duckdb::JSONScanData>().options.record_type == duckdb::JSONRecordType::RECORDS;
}

void allow_mixed_line_ends(ClientContext& client, duckdb::BaseFileReader& file) {
  if (!file.UseCastMap() || file.Cast<duckdb::CSVFileScan>().options.parallel) {
    return;
  }
  auto& csv = file.Cast<duckdb::CSVFileScan>();
  duckdb::CSVStateMachineOptions grammar = csv.options.dialect_options.state_machine_options;
  grammar.new_line = duckdb::NewLineIdentifier::NOT_SET;
  csv.state_machine = duckdb::make_shared_ptr<duckdb::CSVStateMachine>(
      duckdb::CSVStateMachineCache::Get(client).Get(grammar), csv.options);
}

// Whoever writes a fraction expects the nearest double. But a long whole number is a count or an id, and must not be
// rounded.
bool casts_as_written(std::string_view text, duckdb::LogicalTypeId type, void* value) {
  const duckdb::string_t cell(text.data(), text.size());
  double number = 0;
  if (type == duckdb::LogicalTypeId::DOUBLE) {
    return text.find_first_not_of("-0123456789") != std::string_view::npos &&
           duckdb::TryCast::Operation(cell, *static_cast<double*>(value), false);
  }
  auto& whole = *static_cast<std::int64_t*>(value);
  return (!text.starts_with("-0") && duckdb::TryCast::Operation(cell, whole, true)) ||
         (duckdb::TryCast::Operation(cell, whole, false) && duckdb::TryCast::Operation(cell, number, true) &&
          number == static_cast<double>(whole));
}

void refuse_value(ClientContext& client, duckdb::BaseFileReader& file, duckdb::idx_t column, const std::string& value,
                  const std::string& expected) {
  throw duckdb::ConversionException(std::format(
      R"({} of "{}" has {} in the column {}, which from the first rows was taken to be {}. Give {} the column's type.)",
      line_with(client, file, column, value), file.GetFileName(), value, quote_name(file.columns[column].name),
      expected, file.UseCastMap() ? "read_csv" : "read_json"));
}

}  // namespace merganser
