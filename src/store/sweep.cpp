#include "store/sweep.h"

#include <algorithm>
#include <format>
#include <set>
#include <sstream>

#include "base/folder_lock.h"
#include "base/scratch_folder.h"
#include "store/checked_json.h"
#include "store/data_folder.h"
#include "store/own_files.h"

namespace merganser {
namespace {

struct TableFolders {
  std::vector<Path> schemas;
  std::vector<Path> unswept;
  bool has_stored_table = false;
};

void find_table_folders(const Path& folder, TableFolders& found) {
  for (const auto& entry : list_folder(folder)) {
    if (std::error_code ignored; !entry.is_directory(ignored) || entry.path().filename().native().starts_with('.')) {
      continue;
    }
    if (is_schema_folder(entry.path())) {
      found.schemas.push_back(entry.path());
      find_table_folders(entry.path(), found);
    } else if (path_exists(entry.path() / kUnsweptName)) {
      found.unswept.push_back(entry.path());
    } else {
      found.has_stored_table = found.has_stored_table || is_stored(entry.path());
    }
  }
}

// The folder goes in one rename, because an emptied folder would be listed as a table.
void remove_at_once(const Path& folder, const CommitLock& lock) {
  const ScratchFolder bin(lock.folder());
  rename_path(folder, bin.path() / "removed");
}

void remove_dropped(const Path& table_folder, const CommitLock& lock) {
  // A COPY must not add a file between the listing and the removal of the folder.
  const std::optional<FolderLock> folder_lock = FolderLock::if_present(table_folder);
  const auto is_ours = [](const auto& entry) {
    const std::string name = entry.path().filename();
    return is_marker_name(name) || name == FolderLock::kFileName;
  };
  if (std::ranges::all_of(list_folder(table_folder), is_ours)) {
    return remove_at_once(table_folder, lock);
  }
  for (const std::string_view name : {kReadLockName, kDroppedName, kUnsweptName}) {
    std::filesystem::remove(table_folder / name);
  }
}

// Removes the markers that nobody needs. Returns the files that the others list, or nothing if one covers all files.
std::optional<std::set<std::string>> files_still_read(const Path& table_folder, const Pins& pins) {
  std::set<std::string> names;
  for (const auto& entry : list_folder(table_folder)) {
    const std::string marker = entry.path().filename();
    if (!marker.starts_with(kRetiredPrefix)) {
      continue;
    }
    if (!pins.is_read_before(table_folder, std::stoull(marker.substr(kRetiredPrefix.size())))) {
      std::filesystem::remove(entry.path());
      continue;
    }
    std::istringstream lines(OpenFile(entry.path(), OpenFile::Mode::kRead).read(kMaxCheckedJsonBytes));
    if (lines.view().empty()) {
      return std::nullopt;
    }
    names.insert(std::istream_iterator<std::string>(lines), {});
  }
  return names;
}

void sweep_table(const Path& table_folder, const CommitLock& lock) {
  const OpenFile read_lock(table_folder / kReadLockName, OpenFile::Mode::kCreate);
  std::optional<std::set<std::string>> kept;
  if (read_lock.try_lock()) {
    kept = files_still_read(table_folder, lock.pins());
  }
  if (!kept) {
    return;
  }
  const bool is_last_sweep = kept->empty();
  const bool was_dropped = is_dropped(table_folder);
  if (!was_dropped) {
    const Path path = table_folder / kManifestName;
    const std::string text = OpenFile(path, OpenFile::Mode::kRead).read(kMaxCheckedJsonBytes);
    for (StoredFile& file : decode_manifest(text, path.native()).files) {
      kept->insert(std::move(file.name));
    }
    std::filesystem::remove(table_folder / kDroppedName);
  }
  for (const auto& entry : list_folder(table_folder)) {
    if (const std::string name = entry.path().filename(); is_data_file_name(name) && !kept->contains(name)) {
      std::filesystem::remove(entry.path());
    }
  }
  if (is_last_sweep && was_dropped) {
    remove_dropped(table_folder, lock);
  } else if (is_last_sweep) {
    std::filesystem::remove(table_folder / kUnsweptName);
  }
}

void ignoring_failure(const auto& action) noexcept {
  try {
    action();
  } catch (const std::exception&) {
    // The next sweep tries again.
  }
}

}  // namespace

void mark_unswept(const Path& table_folder) { touch(table_folder / kUnsweptName); }

void retire_files(const CommitLock& lock, const Path& table_folder, const std::vector<std::string>& names) {
  const std::string marker = std::format("{}{}-{}", kRetiredPrefix, lock.pins().commits() + 1, make_unique_id());
  std::string text;
  for (const std::string& name : names) {
    text += name + '\n';
  }
  // It needs no sync, as no reader outlives a power cut.
  OpenFile(table_folder / marker, OpenFile::Mode::kCreate).write(text);
}

void sweep(const CommitLock& lock) noexcept {
  ignoring_failure([&] {
    TableFolders found;
    find_table_folders(lock.folder(), found);
    for (const Path& table_folder : found.unswept) {
      ignoring_failure([&] { sweep_table(table_folder, lock); });
      found.has_stored_table = found.has_stored_table || is_stored(table_folder) || is_dropped(table_folder);
    }
    for (const Path& schema_folder : found.schemas) {
      if (list_folder(schema_folder).size() == 1) {
        remove_at_once(schema_folder, lock);
      }
    }
    if (!found.has_stored_table && !lock.pins().has_any_pin()) {
      std::filesystem::remove(lock.folder() / kPinsName);
    }
  });
}

void sweep_if_free(const Path& data_folder) noexcept {
  ignoring_failure([&] {
    TableFolders found;
    find_table_folders(data_folder, found);
    if (found.unswept.empty() && (found.has_stored_table || !path_exists(data_folder / kPinsName))) {
      return;
    }
    if (const std::optional<CommitLock> lock = CommitLock::if_free(data_folder)) {
      sweep(*lock);
    }
  });
}

}  // namespace merganser
