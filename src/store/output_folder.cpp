#include "store/output_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <format>
#include <set>

#include "base/folder_lock.h"
#include "merganser/error.h"
#include "store/data_folder.h"
#include "store/own_files.h"

namespace merganser {
namespace {

namespace fs = std::filesystem;

bool is_folder(const Path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

void refuse_stored_table(const Path& folder) {
  if (is_stored(folder)) {
    throw SqlError(std::format("\"{}\" is a stored table. Use INSERT or CREATE OR REPLACE TABLE.", folder.string()));
  }
}

// Locks, scratch folders and the files of a dropped table that is still being read are not the user's.
void list_users_files(const OutputFolder& output, const Path& folder, std::set<Path>& files) {
  refuse_stored_table(folder);
  for (const auto& entry : list_folder(folder)) {
    if (entry.path().filename().native().starts_with(kOwnNamePrefix) || is_own_file(entry.path())) {
      continue;
    }
    const bool is_subfolder = is_folder(entry.path());
    if (is_subfolder && output.may_have_subfolders) {
      list_users_files(output, entry.path(), files);
    } else if (is_subfolder && output.if_not_empty == IfNotEmpty::kOverwrite) {
      throw IoError(std::format("OVERWRITE does not remove folders, such as \"{}\"", entry.path().string()));
    } else {
      files.insert(entry.path());
    }
  }
}

std::set<Path> files_to_remove(const OutputFolder& output) {
  refuse_stored_table(output.path);
  std::set<Path> files;
  if (output.if_not_empty != IfNotEmpty::kAppend) {
    list_users_files(output, output.path, files);
  }
  if (!files.empty() && output.if_not_empty == IfNotEmpty::kFail) {
    throw IoError(
        std::format("The folder \"{}\" is not empty. Add the option APPEND or OVERWRITE.", output.path.string()));
  }
  return files;
}

// If a new file takes the place of an old file, that path is removed from `old_files`.
void move_files(const Path& from, const Path& to, std::set<Path>& old_files) {
  for (const auto& entry : list_folder(from)) {
    const Path target = to / entry.path().filename();
    if (is_folder(entry.path()) && is_folder(target)) {
      move_files(entry.path(), target, old_files);
    } else {
      rename_path(entry.path(), target);
      old_files.erase(target);
    }
  }
  sync_folder(to);
}

void remove_with_emptied_folders(const Path& file, const Path& top) {
  fs::remove(file);
  for (Path folder = file.parent_path(); folder != top && ::rmdir(folder.c_str()) == 0;) {
    folder = folder.parent_path();
  }
}

}  // namespace

void OutputFolder::check() const {
  // Without the lock, another COPY could remove a subfolder while this one lists it.
  if (const auto lock = FolderLock::if_present(path)) {
    files_to_remove(*this);
  }
}

Path OutputFolder::scratch_parent() const {
  struct stat own{};
  struct stat parent{};
  if (::stat(path.c_str(), &own) != 0) {
    return path.parent_path();
  }
  const bool can_move_in = ::stat(path.parent_path().c_str(), &parent) == 0 && parent.st_dev == own.st_dev &&
                           parent.st_gid == own.st_gid && ::access(path.parent_path().c_str(), W_OK) == 0;
  return can_move_in ? path.parent_path() : path;
}

void OutputFolder::publish(const Path& staged) const {
  sync_folder(staged);
  // Another connection may make the folder, or finish dropping the table that was there, at any moment.
  std::optional<FolderLock> lock;
  while (!(lock = FolderLock::if_present(path))) {
    if (::rename(staged.c_str(), path.c_str()) == 0) {
      return sync_folder(path.parent_path());
    }
    if (const int cause = errno; cause != ENOTEMPTY && cause != EEXIST) {
      throw_file_error("create", path, cause);
    }
  }
  std::set<Path> old_files = files_to_remove(*this);
  move_files(staged, path, old_files);
  for (const Path& file : old_files) {
    remove_with_emptied_folders(file, path);
  }
}

}  // namespace merganser
