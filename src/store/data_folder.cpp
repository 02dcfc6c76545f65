#include "store/data_folder.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <format>
#include <optional>
#include <utility>

#include "duck/readers/partitions.h"
#include "duck/sql_text.h"
#include "merganser/error.h"

namespace merganser {
namespace {

constexpr std::size_t kMaxNameBytes = 200;
constexpr int kMaxFolderDepth = 32;
constexpr std::string_view kSchemaExtension = ".schema";

constexpr auto kFormats = std::to_array<std::pair<std::string_view, FileFormat>>({
    {".parquet", FileFormat::kParquet},
    {".parq", FileFormat::kParquet},
    {".pq", FileFormat::kParquet},
    {".csv", FileFormat::kCsv},
    {".tsv", FileFormat::kCsv},
    {".json", FileFormat::kJson},
    {".jsonl", FileFormat::kJson},
    {".ndjson", FileFormat::kJson},
});

std::string magic_of(const Path& path) { return OpenFile(path, OpenFile::Mode::kRead).read(4); }

// Goes by the file's content and not by its name, because browsers decompress a download and keep its name.
Compression compression_of(const Path& path) {
  const std::string magic = magic_of(path);
  if (magic.starts_with("\x1f\x8b")) {
    return Compression::kGzip;
  }
  return magic == "\x28\xb5\x2f\xfd" ? Compression::kZstd : Compression::kNone;
}

void add_file(const Path& path, FileFormat format, TableFiles& table) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    throw_file_error("read", path, errno);
  }
  if (!S_ISREG(status.st_mode)) {
    throw IoError(std::format("\"{}\" is not a regular file", path.string()));
  }
  if (status.st_size == 0) {
    return;
  }
  if (!table.files.empty() && table.files.front().format != format) {
    throw IoError(std::format(R"(A table's files must have one format, but "{}" and "{}" differ)",
                              table.files.front().path.string(), path.string()));
  }
  table.files.push_back({.path = path,
                         .format = format,
                         .compression = format == FileFormat::kParquet ? Compression::kNone : compression_of(path),
                         .bytes = static_cast<std::uint64_t>(status.st_size),
                         .changed_ns = (status.st_ctim.tv_sec * 1'000'000'000) + status.st_ctim.tv_nsec});
}

void add_folder(const Path& folder, int depth, TableFiles& table) {
  if (depth > kMaxFolderDepth) {
    throw IoError(std::format("\"{}\" is more than {} folders deep", folder.string(), kMaxFolderDepth));
  }
  const bool was_stored = is_dropped(folder);
  for (const auto& entry : list_folder(folder)) {
    const std::string name = entry.path().filename();
    refuse_other_format(name, entry.path());
    if (is_bookkeeping(name) || (was_stored && is_data_file_name(name))) {
      continue;
    }
    std::error_code ignored;
    if (entry.is_directory(ignored)) {
      add_folder(entry.path(), depth + 1, table);
    } else if (const auto parsed = parse_file_name(name)) {
      add_file(entry.path(), parsed->format, table);
    } else if (name.find('.') == std::string::npos && magic_of(entry.path()) == "PAR1") {
      add_file(entry.path(), FileFormat::kParquet, table);  // Hive and Trino write no extension.
    }
  }
}

void add_tables(const Path& folder, const std::string& schema, TableEntries& tables) {
  for (const auto& entry : list_folder(folder)) {
    const std::string file_name = entry.path().filename();
    const auto parsed = parse_file_name(file_name);
    std::error_code ignored;
    if (file_name.starts_with('.') || (entry.is_directory(ignored) ? awaits_removal(entry.path()) : !parsed)) {
      continue;
    }
    if (schema == kMainSchema && is_schema_folder(entry.path())) {
      add_tables(entry.path(), entry.path().stem(), tables);
      continue;
    }
    const std::string& name = parsed ? parsed->stem : file_name;
    TableEntry& table = tables[{schema, name}];
    table.schema = schema;
    table.name = name;
    table.paths.push_back(entry.path());
  }
}

}  // namespace

std::optional<FileName> parse_file_name(std::string_view name) {
  std::string lower = lower_case(name);
  if (lower.ends_with(".gz") || lower.ends_with(".zst")) {
    lower.resize(lower.rfind('.'));
  }
  for (const auto& [extension, format] : kFormats) {
    if (lower.ends_with(extension)) {
      return FileName{std::string(name.substr(0, lower.size() - extension.size())), format};
    }
  }
  return std::nullopt;
}

bool is_bookkeeping(std::string_view name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string_view::npos);
}

void refuse_other_format(const std::string& name, const std::string& path) {
  if (name == ".hoodie") {
    throw IoError(std::format(
        "\"{}\" belongs to a Hudi table, which Merganser cannot read. Its files include deleted rows.", path));
  }
  if (name == "_delta_log" || name.ends_with(".metadata.json")) {
    throw IoError(
        std::format("\"{}\" belongs to a Delta or Iceberg table, whose files include deleted rows. Such a "
                    "table must be a folder of its own, directly in the data folder.",
                    path));
  }
}

TableKey::TableKey(std::string_view schema_name, std::string_view table_name)
    : schema(lower_case(schema_name)), name(lower_case(table_name)) {}

const Manifest& TableEntry::manifest() const {
  static_cast<void>(path());
  return stored->manifest();
}

Path TableEntry::path_of(const StoredFile& file) const {
  return (file.elsewhere.empty() ? path() : file.elsewhere) / file.name;
}

bool is_empty_folder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) && std::filesystem::is_empty(path, ignored);
}

bool is_stored(const Path& table_folder) { return path_exists(table_folder / kManifestName); }

const Path& TableEntry::path() const {
  if (paths.size() > 1) {
    throw IoError(std::format(R"(The table "{}" could be "{}" or "{}". Rename one of them.)", name, paths[0].string(),
                              paths[1].string()));
  }
  return paths.front();
}

bool is_dropped(const Path& table_folder) {
  return path_exists(table_folder / kDroppedName) && !path_exists(table_folder / kManifestName);
}

bool awaits_removal(const Path& table_folder) {
  const auto is_users = [](const auto& entry) {
    const std::string name = entry.path().filename();
    return !is_bookkeeping(name) && !is_data_file_name(name);
  };
  std::error_code gone;
  return is_dropped(table_folder) &&
         std::ranges::none_of(std::filesystem::directory_iterator(table_folder, gone), is_users);
}

TableEntries list_tables(const Path& data_folder) {
  TableEntries tables;
  add_tables(data_folder, std::string(kMainSchema), tables);
  return tables;
}

Path folder_of_schema(const Path& data_folder, std::string_view schema) {
  const std::string lower = lower_case(schema);
  return lower == kMainSchema ? data_folder : data_folder / (lower + std::string(kSchemaExtension));
}

bool is_schema_folder(const Path& path) {
  return path.extension() == kSchemaExtension && path_exists(path / kSchemaMarkerName);
}

TableFiles find_table_files(const Path& path) {
  TableFiles table;
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  if (is_folder) {
    add_folder(path, 0, table);
  } else if (const auto parsed = parse_file_name(path.filename().native())) {
    add_file(path, parsed->format, table);
  }
  if (table.files.empty()) {
    throw IoError(std::format("\"{}\" {}, so its columns are unknown", path.string(),
                              is_folder ? "holds no Parquet, CSV or JSON file that is not empty" : "is empty"));
  }
  // Only the folders inside the table can add partition columns.
  std::vector<std::string> inner_paths;
  inner_paths.reserve(table.files.size());
  for (const DataFile& file : table.files) {
    inner_paths.push_back(file.path.native().substr(path.native().size()));
  }
  for (const auto& [column, type] : partition_types(inner_paths)) {
    table.partitions[column] = type.ToString();
  }
  return table;
}

void check_folder_name(std::string_view kind, std::string_view name) {
  const auto refuse = [&](std::string_view rule) {
    throw SqlError(
        std::format("Cannot store a {} named {}: it becomes a folder's name, and so {}", kind, quote_name(name), rule));
  };
  if (name.empty() || name.size() > kMaxNameBytes) {
    refuse(std::format("must have from 1 to {} bytes", kMaxNameBytes));
  }
  if (name.starts_with('.')) {
    refuse("cannot start with a dot");
  }
  if (std::ranges::any_of(name, [](unsigned char c) { return c == '/' || c == '\\' || c < ' '; })) {
    refuse("cannot hold a slash, a backslash or a control character");
  }
  if (parse_file_name(name)) {
    refuse("cannot end in a data file's extension");
  }
}

}  // namespace merganser
