// A stored table is a folder of immutable Parquet files, with a manifest that names the current files.
//
// A write fills a scratch folder while holding no lock. The writer then takes the data folder's commit lock, and checks
// that the table is still as the writer assumed. The write becomes visible in one rename. For a new table, the scratch
// folder is renamed. Otherwise the new files are moved into place and synced, and the new manifest is renamed over the
// old. Whenever the writer dies, the manifest is either the old or the new one, and all of its files exist.
//
// Files that the manifest does not name are swept away when no reader holds the table's read lock. Before there can be
// any such file, the writer creates a marker file, which tells readers to sweep when they finish.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/durable_files.h"
#include "base/scratch_folder.h"
#include "protocol/table_layout.h"
#include "store/manifest.h"

namespace merganser {

// One version of a table. That version's files stay on disk for as long as the snapshot lives.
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
  // Returns nothing unless the table has keys, none of them collated, and every one of `files` is in this version.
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

// A user's mistakes throw SqlError, and failures of the file system throw IoError. Any number of stores, in any threads
// and processes, may share a folder.
class TableStore {
 public:
  explicit TableStore(Path data_folder);

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] static bool is_stored(const Path& table_path);
  // Whether the file is part of a stored table, or of a dropped one that is still being read.
  [[nodiscard]] static bool owns_file(const Path& file);
  // Throws an SqlError if owns_file() is true. Call this before writing, moving or removing a file that a user names.
  static void refuse_own_file(const Path& file);

  // Whether create() would do anything now. Throws the error that create() would, which saves running a query in vain.
  [[nodiscard]] bool would_create(const std::string& name, IfExists if_exists) const;
  // `definition` gives the columns and keys, and `written` lists synced files in `scratch`. Rows that were inserted
  // after the `replaced` version are kept. If they cannot be kept, create() throws and changes nothing.
  void create(const std::string& name, IfExists if_exists, Manifest definition, const ScratchFolder& scratch,
              const std::vector<WrittenFile>& written, ReplacedVersion replaced = {}) const;
  // Keeps the rows that others have appended meanwhile. Throws if the table's id is no longer `table_id`.
  void append(const Path& table_folder, const std::string& table_id, const ScratchFolder& scratch,
              const std::vector<WrittenFile>& written) const;
  void drop(const Path& table_folder) const;

  // Removes what killed writers have left behind, but skips whatever would need waiting for a lock.
  void clean_up() const noexcept;

 private:
  Path folder_;
};

}  // namespace merganser
