#include "store/table_store.h"

#include <algorithm>
#include <format>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/folder_lock.h"
#include "duck/sql_text.h"
#include "merganser/error.h"
#include "store/data_folder.h"

namespace merganser {
namespace {

constexpr std::string_view kCommitLockName = ".merganser.lock";
constexpr std::string_view kReadLockName = ".readers.lock";
constexpr std::string_view kUnsweptName = ".unswept";

OpenFile lock_commits(const Path& data_folder) {
  OpenFile lock(data_folder / kCommitLockName, OpenFile::Mode::kCreate);
  lock.lock();
  return lock;
}

bool is_marker_name(std::string_view name) {
  return name == kDroppedName || name == kReadLockName || name == kUnsweptName;
}

bool has_no_rows(const StoredFile& file) { return file.rows == 0; }

void touch(const Path& path) { const OpenFile file(path, OpenFile::Mode::kCreate); }

Manifest read_manifest(const Path& table_folder) {
  const Path path = table_folder / kManifestName;
  const auto file = OpenFile::if_present(path);
  if (!file) {
    throw SqlError(
        std::format("The table {} was dropped by another connection", quote_name(table_folder.filename().native())));
  }
  return decode_manifest(file->read(kMaxManifestBytes), path.native());
}

void write_manifest(const Manifest& manifest, const ScratchFolder& scratch) {
  const OpenFile file(scratch.path() / kManifestName, OpenFile::Mode::kCreate);
  file.write(encode_manifest(manifest));
  file.sync();
}

std::uint64_t size_of(const Path& path) {
  std::error_code error;
  const std::uint64_t bytes = std::filesystem::file_size(path, error);
  if (error) {
    throw_file_error("find the table's file", path, error.value());
  }
  return bytes;
}

std::vector<StoredFile> describe_files(std::vector<WrittenFile> written, const ScratchFolder& scratch, bool keyed) {
  if (written.empty()) {
    throw IoError("The segments wrote no file, so the table is unchanged");
  }
  std::ranges::sort(written, {}, &WrittenFile::number);
  std::vector<StoredFile> files;
  files.reserve(written.size());
  for (const WrittenFile& file : written) {
    files.push_back({file.name, keyed ? file.number : 0, file.rows, size_of(scratch.path() / file.name)});
  }
  return files;
}

void sweep_dropped(const Path& table_folder) {
  // A COPY must not add a file between the listing and the removal of the folder.
  const std::optional<FolderLock> lock = FolderLock::if_present(table_folder);
  bool holds_other_files = false;
  for (const auto& entry : list_folder(table_folder)) {
    const std::string name = entry.path().filename();
    if (is_data_file_name(name)) {
      std::filesystem::remove(entry.path());
    } else if (!is_marker_name(name) && name != FolderLock::kFileName) {
      holds_other_files = true;
    }
  }
  if (holds_other_files) {
    for (const std::string_view name : {kReadLockName, kDroppedName, kUnsweptName}) {
      std::filesystem::remove(table_folder / name);
    }
    return;
  }
  // The folder is removed in one rename, because an emptied folder would be listed as a table.
  const ScratchFolder bin(table_folder.parent_path());
  rename_path(table_folder, bin.path() / "dropped");
}

void sweep_replaced(const Path& table_folder) {
  std::set<std::string> current;
  for (StoredFile& file : read_manifest(table_folder).files) {
    current.insert(std::move(file.name));
  }
  for (const auto& entry : list_folder(table_folder)) {
    const std::string name = entry.path().filename();
    if (is_data_file_name(name) && !current.contains(name)) {
      std::filesystem::remove(entry.path());
    }
  }
  std::filesystem::remove(table_folder / kDroppedName);
  std::filesystem::remove(table_folder / kUnsweptName);
}

// Removes the data files that no manifest names, unless a reader holds the read lock. The caller must hold the commit
// lock. The write has already taken effect, so a failure here only leaves the marker for a later sweep.
void sweep(const Path& table_folder) noexcept {
  try {
    const OpenFile read_lock(table_folder / kReadLockName, OpenFile::Mode::kCreate);
    if (!read_lock.try_lock()) {
      return;
    }
    if (is_dropped(table_folder)) {
      sweep_dropped(table_folder);
    } else {
      sweep_replaced(table_folder);
    }
  } catch (const std::exception&) {
    // The next sweep tries again.
  }
}

void sweep_if_marked(const Path& table_folder) noexcept {
  try {
    if (path_exists(table_folder / kUnsweptName)) {
      const OpenFile commit_lock(table_folder.parent_path() / kCommitLockName, OpenFile::Mode::kCreate);
      if (commit_lock.try_lock()) {
        sweep(table_folder);
      }
    }
  } catch (const std::exception&) {
    // A reader may lack the right to write, and then leaves the sweep to others.
  }
}

// The caller must hold the commit lock.
void publish_version(const Path& table_folder, const Manifest& manifest, const ScratchFolder& scratch,
                     const std::vector<StoredFile>& new_files) {
  write_manifest(manifest, scratch);
  touch(table_folder / kUnsweptName);
  for (const StoredFile& file : new_files) {
    rename_path(scratch.path() / file.name, table_folder / file.name);
  }
  sync_folder(table_folder);
  rename_path(scratch.path() / kManifestName, table_folder / kManifestName);
  sync_folder(table_folder);
  std::error_code ignored;
  std::filesystem::remove(table_folder / kDroppedName, ignored);
  sweep(table_folder);
}

void publish_folder(const Path& table_folder, const Manifest& manifest, const ScratchFolder& scratch) {
  write_manifest(manifest, scratch);
  touch(scratch.path() / kReadLockName);
  sync_folder(scratch.path());
  rename_path(scratch.path(), table_folder);
  sync_folder(table_folder.parent_path());
}

// Returns the folder to store the table in, or nothing if an existing table is to be kept.
std::optional<Path> find_target(const Path& data_folder, const std::string& name, IfExists if_exists) {
  check_table_name(name);
  const TableEntries tables = list_tables(data_folder);
  const auto found = tables.find(lower_case(name));
  if (found == tables.end()) {
    return data_folder / name;
  }
  const Path& path = found->second.path();
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored) && std::filesystem::is_empty(path, ignored)) {
    return path;
  }
  if (if_exists == IfExists::kKeep) {
    return std::nullopt;
  }
  if (!TableStore::is_stored(path)) {
    throw SqlError(
        std::format("The table {} already exists as \"{}\", which Merganser did not write and will not replace. "
                    "Choose another name, or move it away.",
                    quote_name(name), path.string()));
  }
  if (if_exists == IfExists::kFail) {
    throw SqlError(std::format("The table {} already exists. CREATE OR REPLACE TABLE replaces it.", quote_name(name)));
  }
  read_manifest(path);  // Throws if the table cannot be read, as it must not be replaced then.
  return path;
}

// Gives the replacement the rows that were inserted while the replacement was computed, as if those inserts had waited
// for it. The caller must hold the commit lock.
void keep_later_inserts(const ReplacedVersion& replaced, Manifest& replacement) {
  const Path& folder = replaced.snapshot->folder();
  const auto refuse = [&](std::string_view what_happened) {
    throw SqlError(
        std::format("Another connection {} the table {} while this statement read it, so nothing was "
                    "changed. Run the statement again.",
                    what_happened, quote_name(folder.filename().native())));
  };
  Manifest read = replaced.snapshot->manifest();
  Manifest current = read_manifest(folder);
  std::erase_if(read.files, has_no_rows);
  std::erase_if(current.files, has_no_rows);
  // An insert only adds files to the end of the list.
  const auto [unmatched, first_inserted] = std::ranges::mismatch(read.files, current.files);
  if (current.table_id != read.table_id || unmatched != read.files.end()) {
    refuse("replaced");
  }

  const bool keeps_definition = replacement.columns == read.columns && replacement.key_columns == read.key_columns;
  if (first_inserted != current.files.end() && (!keeps_definition || replaced.is_read_by_pattern)) {
    refuse("inserted into");
  }
  replacement.files.insert(replacement.files.end(), first_inserted, current.files.end());
  // Keeping the table's id lets inserts that are still running commit too. A rival replacement still notices that the
  // files it read are gone.
  if (keeps_definition && !read.files.empty()) {
    replacement.table_id = read.table_id;
  }
}

}  // namespace

TableSnapshot::TableSnapshot(Path folder) : folder_(std::move(folder)) {
  // The table may be dropped and created again between opening the lock file and getting the lock.
  do {
    read_lock_ = OpenFile::if_present(folder_ / kReadLockName);
    if (read_lock_) {
      read_lock_->lock_shared();
    }
  } while (read_lock_ && !read_lock_->is_linked());

  manifest_ = read_manifest(folder_);
  for (const StoredFile& file : manifest_.files) {
    const Path path = folder_ / file.name;
    if (const std::uint64_t bytes = size_of(path); bytes != file.bytes) {
      throw IoError(std::format("The table's file \"{}\" has changed: it has {} bytes, and the manifest says {}",
                                path.string(), bytes, file.bytes));
    }
  }
}

TableSnapshot::~TableSnapshot() {
  read_lock_.reset();
  sweep_if_marked(folder_);
}

std::optional<TableLayout> TableSnapshot::layout_of(const std::vector<std::string>& files) const {
  // The files do not carry a collation, so their keys would not hash as they did when written.
  const auto is_collated_key = [&](const StoredColumn& column) {
    return !column.collation.empty() && std::ranges::count(manifest_.key_columns, column.name) != 0;
  };
  if (manifest_.key_columns.empty() || std::ranges::any_of(manifest_.columns, is_collated_key)) {
    return std::nullopt;
  }
  std::unordered_map<std::string, std::uint32_t> buckets;
  for (const StoredFile& file : manifest_.files) {
    buckets.emplace(folder_ / file.name, file.bucket);
  }
  TableLayout layout{manifest_.key_columns, kTableHashVersion, kTableBuckets, {}};
  for (const std::string& file : files) {
    const auto found = buckets.find(file);
    if (found == buckets.end()) {
      return std::nullopt;
    }
    layout.file_buckets.push_back(found->second);
  }
  return layout;
}

TableStore::TableStore(Path data_folder) : folder_(std::move(data_folder)) {}

bool TableStore::is_stored(const Path& table_path) { return path_exists(table_path / kManifestName); }

bool TableStore::owns_file(const Path& file) {
  const std::string name = file.filename();
  return (name == kManifestName || is_marker_name(name) || is_data_file_name(name)) &&
         (is_stored(file.parent_path()) || is_dropped(file.parent_path()));
}

void TableStore::refuse_own_file(const Path& file) {
  std::error_code ignored;
  if (const Path target = std::filesystem::weakly_canonical(std::filesystem::absolute(file), ignored);
      owns_file(target)) {
    throw SqlError(std::format("\"{}\" is part of a stored table. Use INSERT, CREATE OR REPLACE TABLE or DROP TABLE.",
                               target.string()));
  }
}

bool TableStore::would_create(const std::string& name, IfExists if_exists) const {
  return find_target(folder_, name, if_exists).has_value();
}

void TableStore::create(const std::string& name, IfExists if_exists, Manifest definition, const ScratchFolder& scratch,
                        const std::vector<WrittenFile>& written, ReplacedVersion replaced) const {
  const std::vector<StoredFile> new_files = describe_files(written, scratch, !definition.key_columns.empty());
  definition.table_id = scratch.id();
  definition.files = new_files;
  const OpenFile commit_lock = lock_commits(folder_);
  const std::optional<Path> target = find_target(folder_, name, if_exists);
  if (!target) {
    return;
  }
  if (replaced.snapshot != nullptr) {
    keep_later_inserts(replaced, definition);
  }
  if (is_stored(*target) || is_dropped(*target)) {
    publish_version(*target, definition, scratch, new_files);
  } else {
    publish_folder(*target, definition, scratch);
  }
}

void TableStore::append(const Path& table_folder, const std::string& table_id, const ScratchFolder& scratch,
                        const std::vector<WrittenFile>& written) const {
  const OpenFile commit_lock = lock_commits(folder_);
  Manifest manifest = read_manifest(table_folder);
  if (manifest.table_id != table_id) {
    throw SqlError(std::format("The table {} was replaced by another connection, so nothing was inserted",
                               quote_name(table_folder.filename().native())));
  }
  std::vector<StoredFile> files = describe_files(written, scratch, !manifest.key_columns.empty());
  std::erase_if(files, has_no_rows);
  if (files.empty()) {
    return;
  }
  std::erase_if(manifest.files, has_no_rows);
  manifest.files.insert(manifest.files.end(), files.begin(), files.end());
  publish_version(table_folder, manifest, scratch, files);
}

void TableStore::drop(const Path& table_folder) const {
  const OpenFile commit_lock = lock_commits(folder_);
  read_manifest(table_folder);  // Throws if the table cannot be read, as it must not be deleted then.
  touch(table_folder / kUnsweptName);
  rename_path(table_folder / kManifestName, table_folder / kDroppedName);
  sync_folder(table_folder);
  sweep(table_folder);
}

void TableStore::clean_up() const noexcept {
  ScratchFolder::remove_abandoned(folder_);
  std::error_code error;
  for (std::filesystem::directory_iterator it(folder_, error), end; !error && it != end; it.increment(error)) {
    if (std::error_code ignored; it->is_directory(ignored)) {
      sweep_if_marked(it->path());
    }
  }
}

}  // namespace merganser
