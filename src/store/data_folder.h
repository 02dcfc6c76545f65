// Finds which tables a data folder holds, and which files a table consists of, without reading any file's rows.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/durable_files.h"
#include "store/manifest.h"

namespace merganser {

inline constexpr std::string_view kMainSchema = "main";
inline constexpr std::string_view kSchemaMarkerName = ".merganser-schema";
inline constexpr std::string_view kManifestName = "_manifest.json";
// DROP TABLE renames the manifest to this name. From then on the folder is not a table.
inline constexpr std::string_view kDroppedName = "_dropped";

enum class FileFormat : std::uint8_t { kParquet, kCsv, kJson };
enum class Compression : std::uint8_t { kNone, kGzip, kZstd };

struct FileName {
  std::string stem;
  FileFormat format;
};

// Returns nothing unless the extension is that of a data file.
[[nodiscard]] std::optional<FileName> parse_file_name(std::string_view name);
// Spark and Hive keep their own files under names that start with "." or "_". A partition folder such as _day=1 is not
// one of those.
[[nodiscard]] bool is_bookkeeping(std::string_view name);
// Throws an IoError if a file or folder of this name shows that the files around it are not a plain table.
void refuse_other_format(const std::string& name, const std::string& path);

struct DataFile {
  Path path;
  FileFormat format = FileFormat::kParquet;
  Compression compression = Compression::kNone;
  std::uint64_t bytes = 0;
  std::int64_t changed_ns = 0;

  bool operator==(const DataFile&) const = default;
};

struct TableFiles {
  std::vector<DataFile> files;                    // at least one file; all have one format, and none is empty
  std::map<std::string, std::string> partitions;  // the type of each column that subfolders add

  bool operator==(const TableFiles&) const = default;
};

// A table's schema and name, in lower case.
struct TableKey {
  TableKey(std::string_view schema_name, std::string_view table_name);

  std::string schema;
  std::string name;

  std::strong_ordering operator<=>(const TableKey&) const = default;
};

struct TableEntry {
  std::string schema;
  std::string name;
  std::vector<Path> paths;                       // more than one path makes the name ambiguous
  std::shared_ptr<const TableVersion> stored{};  // null for the user's own files

  [[nodiscard]] TableKey key() const { return {schema, name}; }
  // Throws if the name is ambiguous.
  [[nodiscard]] const Path& path() const;
  // Only for a stored table. Throws if the name is ambiguous, or the manifest cannot be read.
  [[nodiscard]] const Manifest& manifest() const;
  [[nodiscard]] Path path_of(const StoredFile& file) const;
  bool operator==(const TableEntry&) const = default;
};

using TableEntries = std::map<TableKey, TableEntry>;

// Reads no manifest, so `stored` stays null.
[[nodiscard]] TableEntries list_tables(const Path& data_folder);
[[nodiscard]] Path folder_of_schema(const Path& data_folder, std::string_view schema);
[[nodiscard]] bool is_schema_folder(const Path& path);

[[nodiscard]] bool is_empty_folder(const Path& path);
[[nodiscard]] bool is_stored(const Path& table_folder);
[[nodiscard]] bool is_dropped(const Path& table_folder);
// Whether the folder holds only a dropped table's files, which a reader still needs. The answer is false if a COPY has
// added other files.
[[nodiscard]] bool awaits_removal(const Path& table_folder);

// Lists the data files of a file or folder that the user put in the data folder. Throws an IoError if the files do not
// make one table.
[[nodiscard]] TableFiles find_table_files(const Path& path);

// Throws an SqlError unless a folder of this name would lie inside the data folder, and would be listed under this
// name. `kind` is "table" or "schema".
void check_folder_name(std::string_view kind, std::string_view name);

}  // namespace merganser
