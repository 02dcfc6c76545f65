#include "scan/text/csv_pieces.h"

#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/execution/operator/csv_scanner/csv_state_machine_cache.hpp>
#include <duckdb/function/table/read_csv.hpp>

#include "scan/shares/scan_names.h"
#include "scan/text/file_window.h"

namespace merganser {
namespace {

using duckdb::CSVState;

// Each segment sniffs the file again, which takes as long as reading about this much.
constexpr std::uint64_t kFewestBytesInPiece = 4 << 20;
constexpr std::uint64_t kBytesPerRead = 256 << 10;

duckdb::ReadCSVData& csv_of(const duckdb::LogicalGet& get) {
  return get.bind_data->Cast<duckdb::MultiFileBindData>().bind_data->Cast<duckdb::ReadCSVData>();
}

duckdb::OpenFileInfo file_of(const duckdb::LogicalGet& get) {
  return get.bind_data->Cast<duckdb::MultiFileBindData>().file_list->GetFirstFile();
}

duckdb::unique_ptr<duckdb::FileHandle> open_bytes(duckdb::ClientContext& client, const duckdb::OpenFileInfo& file) {
  return duckdb::FileSystem::GetFileSystem(client).OpenFile(file, duckdb::FileFlags::FILE_FLAGS_READ);
}

std::string bytes_at(duckdb::FileHandle& file, std::uint64_t first, std::uint64_t end) {
  std::string bytes(std::min(end - first, kBytesPerRead), '\0');
  file.Read(bytes.data(), bytes.size(), first);
  return bytes;
}

// The options with the kind of line break settled, which DuckDB would otherwise take from each piece.
duckdb::CSVReaderOptions settled_options(const duckdb::LogicalGet& get, std::string_view start) {
  duckdb::CSVReaderOptions options = csv_of(get).options;
  auto& new_line = options.dialect_options.state_machine_options.new_line;
  const std::size_t first = start.find_first_of("\r\n");
  if (new_line.GetValue() == duckdb::NewLineIdentifier::NOT_SET && first != std::string_view::npos) {
    using enum duckdb::NewLineIdentifier;
    new_line.Set(start[first] == '\n' ? SINGLE_N : start.substr(first, 2) == "\r\n" ? CARRY_ON : SINGLE_R);
  }
  return options;
}

const duckdb::StateMachine& grammar_of(duckdb::ClientContext& client, const duckdb::CSVReaderOptions& options) {
  return duckdb::CSVStateMachineCache::Get(client).Get(options.dialect_options.state_machine_options);
}

// Only the first piece skips titles and a header.
bool has_rows_within(std::string_view start, const duckdb::StateMachine& grammar,
                     const duckdb::DialectOptions& dialect) {
  std::uint64_t records = 0;
  CSVState state = CSVState::NOT_SET;
  bool has_text = false;
  for (const char byte : start) {
    state = grammar[static_cast<std::uint8_t>(byte)][static_cast<std::uint8_t>(state)];
    has_text |= state == CSVState::STANDARD || state == CSVState::QUOTED;
    records += state == CSVState::RECORD_SEPARATOR && std::exchange(has_text, false) ? 1 : 0;
  }
  return records > dialect.skip_rows.GetValue() + dialect.rows_until_header + 1;
}

// Follows every state that the reader could be in at `from`, until all that are left agree that a record has ended.
// Returns the file's size if they never do.
std::uint64_t first_sure_record(duckdb::FileHandle& file, std::uint64_t from, const duckdb::StateMachine& grammar,
                                std::uint64_t longest_line) {
  // For each state, the latest place where its record may have started, plus one. It is 0 for a state that is ruled
  // out.
  using Guesses = std::array<std::uint64_t, duckdb::StateMachine::NUM_STATES>;
  Guesses guesses;
  guesses.fill(from + 1);
  const std::uint64_t size = file.GetFileSize();
  bool all_agree = false;
  for (std::uint64_t at = from; at < size;) {
    for (const char character : bytes_at(file, at, size)) {
      const auto byte = static_cast<std::uint8_t>(character);
      // A piece must not start with what looks like a byte-order mark.
      if (constexpr std::uint8_t kStartOfMark = 0xEF; all_agree && byte != kStartOfMark) {
        return at;
      }
      ++at;
      Guesses next{};
      all_agree = byte == '\n';
      for (std::size_t state = 0; state < guesses.size(); ++state) {
        const CSVState following = grammar[byte][state];
        if (guesses[state] == 0 || following == CSVState::INVALID || at - guesses[state] > longest_line + 2) {
          continue;
        }
        const bool ends_record = following == CSVState::RECORD_SEPARATOR;
        std::uint64_t& start = next[static_cast<std::uint8_t>(following)];
        start = std::max(start, ends_record ? at + 1 : guesses[state]);
        all_agree &= ends_record;
      }
      // With no guess left the file is damaged, and the piece that has the damage must read it.
      if (guesses = next; guesses == Guesses{}) {
        return size;
      }
    }
  }
  return size;
}

}  // namespace

int count_csv_pieces(duckdb::ClientContext& client, const duckdb::LogicalGet& get, int segments) {
  if (segments == 1 || !calls_one_of(get, {"read_csv", "read_csv_auto"}) ||
      get.bind_data->Cast<duckdb::MultiFileBindData>().file_options.union_by_name) {
    return 1;
  }
  const auto file = duckdb::FileSystem::GetFileSystem(client).OpenFile(
      file_of(get), duckdb::FileFlags::FILE_FLAGS_READ | csv_of(get).options.compression);
  const std::uint64_t pieces = std::min<std::uint64_t>(file->GetFileSize() / kFewestBytesInPiece, segments);
  if (pieces < 2 || file->GetFileCompressionType() != duckdb::FileCompressionType::UNCOMPRESSED) {
    return 1;
  }
  const std::string start = bytes_at(*file, 0, file->GetFileSize());
  const duckdb::CSVReaderOptions options = settled_options(get, start);
  const duckdb::CSVStateMachineOptions& dialect = options.dialect_options.state_machine_options;
  const bool is_strict = dialect.strict_mode.GetValue() && !options.ignore_errors.GetValue() && !options.null_padding;
  const bool is_plain = options.parallel && duckdb::StringUtil::CIEquals(options.encoding, "utf-8") &&
                        dialect.new_line.GetValue() != duckdb::NewLineIdentifier::SINGLE_R &&
                        dialect.comment.GetValue() == '\0';
  return is_strict && is_plain && has_rows_within(start, grammar_of(client, options), options.dialect_options)
             ? static_cast<int>(pieces)
             : 1;
}

std::optional<std::uint64_t> keep_csv_piece(duckdb::ClientContext& client, duckdb::LogicalGet& get, int piece,
                                            int pieces) {
  const duckdb::OpenFileInfo info = file_of(get);
  duckdb::unique_ptr<duckdb::FileHandle> file = open_bytes(client, info);
  const std::uint64_t size = file->GetFileSize();
  duckdb::ReadCSVData& csv = csv_of(get);
  csv.options = settled_options(get, bytes_at(*file, 0, size));
  const auto start_of = [&](int number) {
    return number == 0 ? 0
                       : first_sure_record(*file, size * number / pieces, grammar_of(client, csv.options),
                                           csv.options.maximum_line_size.GetValue());
  };
  const std::uint64_t first = start_of(piece);
  const std::uint64_t end = start_of(piece + 1);
  if (first >= end) {
    return std::nullopt;
  }
  if (piece > 0) {
    // Set() would leave an option as it is if the user gave it.
    csv.options.dialect_options.header = {false, /*set_by_user_p=*/true};
    csv.options.dialect_options.skip_rows = {0, /*set_by_user_p=*/true};
    csv.options.dialect_options.rows_until_header = 0;
  }
  // DuckDB reads a lone file through the buffers that it sniffed, so those are replaced.
  csv.buffer_manager = duckdb::make_shared_ptr<duckdb::CSVBufferManager>(
      client, csv.options, info, /*per_file_single_threaded=*/false,
      duckdb::make_uniq<duckdb::CSVFileHandle>(client, open_window(std::move(file), first, end), info, csv.options));
  auto& bound = get.bind_data->Cast<duckdb::MultiFileBindData>();
  bound.file_list = duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(duckdb::vector<duckdb::OpenFileInfo>{info});
  bound.initial_reader.reset();
  bound.union_readers.clear();
  return first;
}

void throw_with_line_of_file(duckdb::ClientContext& client, const duckdb::ErrorData& error, const std::string& path,
                             std::uint64_t first_byte) {
  constexpr std::string_view kLead = "CSV Error on Line: ";
  const std::string& message = error.RawMessage();
  if (!message.starts_with(kLead) || message.find(path) == std::string::npos) {
    return;
  }
  std::size_t digits = 0;
  std::uint64_t line = std::stoull(message.substr(kLead.size()), &digits);
  const auto file = open_bytes(client, duckdb::OpenFileInfo(path));
  for (std::uint64_t at = 0; at < first_byte; at += kBytesPerRead) {
    line += std::ranges::count(bytes_at(*file, at, first_byte), '\n');
  }
  throw duckdb::Exception(error.Type(), std::string(message).replace(kLead.size(), digits, std::to_string(line)));
}

}  // namespace merganser
