// Finds which tables a data folder holds, and which files a table consists of, without reading any file's rows.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/durable_files.h"

namespace merganser {

inline constexpr std::string_view kManifestName = "_manifest.json";
// DROP TABLE renames the manifest to this name. From then on the folder is not a table.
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
  std::vector<DataFile> files;                    // at least one file; all have one format, and none is empty
  std::map<std::string, std::string> partitions;  // the type of each column that subfolders add

  bool operator==(const TableFiles&) const = default;
};

struct TableEntry {
  std::string name;
  std::vector<Path> paths;  // more than one path makes the name ambiguous

  // Throws if the name is ambiguous.
  [[nodiscard]] const Path& path() const;
  bool operator==(const TableEntry&) const = default;
};

// The key is the table's name in lower case.
using TableEntries = std::map<std::string, TableEntry>;

[[nodiscard]] TableEntries list_tables(const Path& data_folder);
[[nodiscard]] bool is_dropped(const Path& table_folder);
// Whether the folder holds only a dropped table's files, which a reader still needs. The answer is false if a COPY has
// added other files.
[[nodiscard]] bool awaits_removal(const Path& table_folder);

// Lists the data files of a file or folder that the user put in the data folder. Throws an IoError if the files do not
// make one table.
[[nodiscard]] TableFiles find_table_files(const Path& path);

// Throws an SqlError unless a folder of this name would lie inside the data folder, and would be listed as a table of
// this name.
void check_table_name(std::string_view name);

}  // namespace merganser
