// What a stored table consists of. docs/tables.md describes the format.
#pragma once

#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/durable_files.h"
#include "protocol/table_layout.h"

namespace merganser {

inline constexpr std::uint32_t kNewestManifestVersion = 2;
inline constexpr std::uint32_t kTableHashVersion = 1;

struct StoredColumn {
  std::string name;
  std::string type;  // as declared, in SQL
  std::string collation{};
  bool not_null = false;
  std::string default_value{};  // in SQL, or empty
  std::optional<std::string> comment{};
  std::string stored_as{};                     // the column's name in the files, if that is not `name`
  std::uint32_t since = 0;                     // files of an earlier generation lack the column
  std::optional<std::string> earlier_value{};  // what it holds in those files, as text; nothing for NULL

  [[nodiscard]] const std::string& name_in_files() const { return stored_as.empty() ? name : stored_as; }
  bool operator==(const StoredColumn&) const = default;
};

struct UniqueKey {
  std::vector<std::string> columns;
  bool is_primary = false;

  bool operator==(const UniqueKey&) const = default;
};

struct TableDefinition {
  std::vector<StoredColumn> columns{};
  std::vector<std::string> key_columns{};  // DISTRIBUTED BY
  std::uint32_t bucket_count = kTableBuckets;
  std::vector<UniqueKey> unique_keys{};
  std::vector<std::string> checks{};  // in SQL
  std::optional<std::string> comment{};
  std::uint32_t generation = 0;  // rises with each column that is added

  // The column must exist.
  [[nodiscard]] std::size_t position_of(std::string_view column) const;
  bool operator==(const TableDefinition&) const = default;
};

struct StoredFile {
  std::string name;
  std::uint32_t bucket = 0;  // 0 in a table without keys
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::uint32_t generation = 0;
  // A packed file holds all the buckets of a small write, one after another. This counts each one's rows.
  std::vector<std::uint32_t> bucket_rows{};
  // Until a transaction commits, its new files and those of a renamed table lie in this other folder.
  Path elsewhere{};

  bool operator==(const StoredFile&) const = default;
};

struct Manifest {
  std::string table_id{};  // kept by every change but a CREATE TABLE
  TableDefinition definition{};
  std::vector<StoredFile> files{};  // never empty

  bool operator==(const Manifest&) const = default;
};

// Writes the lowest version that can describe the table.
[[nodiscard]] std::string encode_manifest(const Manifest& manifest);
// Throws an IoError that names `path` if the text is damaged or of a newer version.
[[nodiscard]] Manifest decode_manifest(std::string_view text, std::string_view path);

// One version of a table. Its text is decoded, and any fault is reported, only when a statement uses the table.
class TableVersion {
 public:
  explicit TableVersion(Manifest manifest) : manifest_(std::move(manifest)) {}
  TableVersion(std::string text, Path path) : text_(std::move(text)), path_(std::move(path)) {}
  explicit TableVersion(std::exception_ptr failure) : failure_(std::move(failure)) {}

  [[nodiscard]] const Manifest& manifest() const;

 private:
  mutable std::mutex mutex_;
  mutable std::string text_;
  Path path_;
  std::exception_ptr failure_;
  mutable std::optional<Manifest> manifest_;
};

// Takes the files with no rows out of the list, unless that would leave none.
void drop_empty_files(std::vector<StoredFile>& files);

// A stored table's data files are named part-<id of the write>-<number>.parquet. No other file is ever deleted. COPY
// pads its numbers with zeros, so part-<id>-7.parquet is a table's file and part-<id>-00007.parquet is not.
[[nodiscard]] std::string data_file_prefix(std::string_view write_id);
[[nodiscard]] bool is_data_file_name(std::string_view name);

}  // namespace merganser
