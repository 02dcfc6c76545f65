// Which tables a data folder holds, and which files a table holds. Opens no data file's rows.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/durable_files.h"

namespace merganser {

inline constexpr std::string_view kManifestName = "_manifest.json";
// What DROP TABLE renames the manifest to. The folder is no table from then on.
inline constexpr std::string_view kDroppedName = "_dropped";

enum class FileFormat : std::uint8_t { kParquet, kCsv, kJson };
enum class Compression : std::uint8_t { kNone, kGzip, kZstd };

struct DataFile {
  Path path;
  FileFormat format = FileFormat::kParquet;
  Compression compression = Compression::kNone;
  std::uint64_t bytes = 0;
  std::int64_t changed_ns = 0;

  bool operator==(const DataFile&) const = default;
};

struct TableFiles {
  std::vector<DataFile> files;                    // at least one; of one format, and none empty
  std::map<std::string, std::string> partitions;  // the type of each column that subfolders add

  bool operator==(const TableFiles&) const = default;
};

struct TableEntry {
  std::string name;
  std::vector<Path> paths;  // more than one makes the name ambiguous

  // Throws if the name is ambiguous.
  [[nodiscard]] const Path& path() const;
  bool operator==(const TableEntry&) const = default;
};

// By lower-case name.
using TableEntries = std::map<std::string, TableEntry>;

[[nodiscard]] TableEntries list_tables(const Path& data_folder);
[[nodiscard]] bool is_dropped(const Path& table_folder);
// Whether the folder holds only a dropped table's files, which a reader still needs. COPY may have added others.
[[nodiscard]] bool awaits_removal(const Path& table_folder);

// Of a file or folder that the user put there. Throws an IoError if they do not make one table.
[[nodiscard]] TableFiles find_table_files(const Path& path);

// Throws an SqlError unless a folder of this name stays in the data folder and lists under this name.
void check_table_name(std::string_view name);

}  // namespace merganser
