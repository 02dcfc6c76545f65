// What a stored table consists of. docs/tables.md describes the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/table_layout.h"

namespace merganser {

inline constexpr std::uint32_t kManifestVersion = 1;
inline constexpr std::uint32_t kTableHashVersion = 1;
inline constexpr std::size_t kMaxManifestBytes = std::size_t{256} << 20;

struct StoredColumn {
  std::string name;
  std::string type;  // as declared, in SQL
  std::string collation{};
  bool not_null = false;

  bool operator==(const StoredColumn&) const = default;
};

struct StoredFile {
  std::string name;
  std::uint32_t bucket = 0;  // 0 in a table without keys
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;

  bool operator==(const StoredFile&) const = default;
};

struct Manifest {
  std::string table_id;  // kept by INSERT, and by a replacement that only rewrites the rows
  std::vector<StoredColumn> columns;
  std::vector<std::string> key_columns;
  std::vector<StoredFile> files;  // never empty

  bool operator==(const Manifest&) const = default;
};

[[nodiscard]] std::string encode_manifest(const Manifest& manifest);
// Throws an IoError that names `path` if the text is damaged or of a newer version.
[[nodiscard]] Manifest decode_manifest(std::string_view text, std::string_view path);

// A stored table's data files are named part-<id of the write>-<number>.parquet. No other file is ever deleted. COPY
// pads its numbers with zeros, so part-<id>-7.parquet is a table's file and part-<id>-00007.parquet is not.
[[nodiscard]] std::string data_file_prefix(std::string_view write_id);
[[nodiscard]] bool is_data_file_name(std::string_view name);

}  // namespace merganser
