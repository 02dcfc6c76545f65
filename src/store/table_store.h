// Stored tables: folders of immutable Parquet files, of which a manifest names the current ones.
//
// A write fills a scratch folder with no lock held. It then takes the data folder's commit lock, checks
// that the table is still as it assumed, and becomes visible in one rename: of the scratch folder for a
// new table, or else of the manifest, once the new files are in place and synced. Whenever the writer
// dies, the manifest is the old or the new one, and all of its files exist.
//
// Files that the manifest does not name are swept when no reader holds the table's read lock. A marker
// made before the first such file tells readers to sweep on their way out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/durable_files.h"
#include "protocol/table_layout.h"
#include "store/manifest.h"
#include "base/scratch_folder.h"

namespace merganser {

// One version of a table, whose files stay for as long as this lives.
class TableSnapshot {
 public:
  // Throws an IoError if the manifest is damaged, or a file that it names is missing or changed.
  explicit TableSnapshot(Path folder);
  TableSnapshot(const TableSnapshot&) = delete;
  TableSnapshot& operator=(const TableSnapshot&) = delete;
  TableSnapshot(TableSnapshot&&) = delete;
  TableSnapshot& operator=(TableSnapshot&&) = delete;
  ~TableSnapshot();

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  // Nothing unless the table has keys and every one of `files` is in this version.
  [[nodiscard]] std::optional<TableLayout> layout_of(const std::vector<std::string>& files) const;

 private:
  Path folder_;
  std::optional<OpenFile> read_lock_;
  Manifest manifest_;
};

enum class IfExists : std::uint8_t { kFail, kReplace, kKeep };

// The version of a table from which its replacement was computed.
struct ReplacedVersion {
  const TableSnapshot* snapshot = nullptr;  // null if the replacement does not read the table
  // A pattern such as 't/*.parquet' may also have matched files that came after the snapshot.
  bool is_read_by_pattern = false;
};

// A user's mistakes are SqlErrors, and the file system's are IoErrors. Any number of stores, in any
// threads and processes, may share a folder.
class TableStore {
 public:
  explicit TableStore(Path data_folder);

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] static bool is_stored(const Path& table_path);
  // Whether the file is part of a stored table, or of a dropped one that is still being read.
  [[nodiscard]] static bool owns_file(const Path& file);
  // Throws a SqlError if it is. For whatever would write, move or remove a file that a user names.
  static void refuse_own_file(const Path& file);

  // Whether create() would do anything now; throws as it would. It saves running a query in vain.
  [[nodiscard]] bool would_create(const std::string& name, IfExists if_exists) const;
  // `definition` gives the columns and keys, and `written` are synced files in `scratch`.
  // Rows that were inserted after `replaced` are kept. If they cannot be, this throws and changes nothing.
  void create(const std::string& name, IfExists if_exists, Manifest definition, const ScratchFolder& scratch,
              const std::vector<WrittenFile>& written, ReplacedVersion replaced = {}) const;
  // Keeps what others have appended meanwhile, but fails if the table is no longer `table_id`.
  void append(const Path& table_folder, const std::string& table_id, const ScratchFolder& scratch,
              const std::vector<WrittenFile>& written) const;
  void drop(const Path& table_folder) const;

  // Removes what killed writers left, as far as that needs no waiting.
  void clean_up() const noexcept;

 private:
  Path folder_;
};

}  // namespace merganser
