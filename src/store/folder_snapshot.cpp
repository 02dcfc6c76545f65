#include "store/folder_snapshot.h"

#include <sys/stat.h>

#include <algorithm>
#include <format>

#include "duck/readers/local_files.h"
#include "merganser/error.h"
#include "store/checked_json.h"
#include "store/commit_lock.h"
#include "store/own_files.h"
#include "store/sweep.h"

namespace merganser {
namespace {

// Returns nothing if there is no such file.
std::optional<std::string> stamp_of_path(const Path& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? std::optional(settled_version_tag(status)) : std::nullopt;
}

}  // namespace

const TableEntry* FolderState::find(const TableKey& key) const {
  const auto found = tables.find(key);
  return found == tables.end() ? nullptr : &found->second;
}

const Definition* FolderState::find(const DefinitionKey& key) const {
  const auto found = definitions->find(key);
  return found == definitions->end() ? nullptr : &found->second;
}

bool FolderState::has_contents(const std::string& schema) const {
  const auto is_in_schema = [&](const auto& item) { return item.first.schema == schema && !item.first.name.empty(); };
  return std::ranges::any_of(tables, is_in_schema) || std::ranges::any_of(*definitions, is_in_schema);
}

FolderReader::Known<TableVersion> FolderReader::read_version(const Path& table_folder) {
  const Path path = table_folder / kManifestName;
  const std::optional<std::string> stamp = stamp_of_path(path);
  if (!stamp) {
    return {};
  }
  if (const auto known = versions_.find(table_folder);
      known != versions_.end() && !stamp->empty() && known->second.stamp == *stamp) {
    return known->second;
  }
  try {
    std::string text = OpenFile(path, OpenFile::Mode::kRead).read(kMaxCheckedJsonBytes);
    return {.stamp = *stamp, .content = std::make_shared<const TableVersion>(std::move(text), path)};
  } catch (const IoError&) {
    return {.stamp = "", .content = std::make_shared<const TableVersion>(std::current_exception())};
  }
}

void FolderReader::read_definitions() {
  const Path path = folder_ / kDefinitionsName;
  const std::optional<std::string> stamp = stamp_of_path(path);
  if (!stamp) {
    definitions_ = {.stamp = "", .content = FolderState().definitions};
  } else if (stamp->empty() || *stamp != definitions_.stamp) {
    const std::string text = OpenFile(path, OpenFile::Mode::kRead).read(kMaxCheckedJsonBytes);
    definitions_ = {.stamp = *stamp,
                    .content = std::make_shared<const Definitions>(decode_definitions(text, path.native()))};
  }
}

FolderState FolderReader::read() {
  read_definitions();
  FolderState state{.tables = list_tables(folder_), .definitions = definitions_.content};
  std::map<Path, Known<TableVersion>> versions;
  for (auto& [key, table] : state.tables) {
    if (Known<TableVersion> version = read_version(table.paths.front()); version.content) {
      table.stored = version.content;
      versions.emplace(table.paths.front(), std::move(version));
    }
  }
  versions_ = std::move(versions);
  return state;
}

// A reader does not wait for the commit lock unless commits keep getting in its way, or one was left unfinished.
FolderSnapshot::FolderSnapshot(FolderReader& reader) : folder_(reader.folder()) {
  constexpr int kTriesWithoutLock = 3;
  for (int tries = 0; tries < kTriesWithoutLock; ++tries) {
    if (read_between_commits(reader)) {
      return;
    }
  }
  std::optional<OpenFile> shared = OpenFile::if_present(folder_ / kCommitLockName);
  if (shared) {
    shared->lock_shared();
  }
  std::optional<CommitLock> finished;
  if (path_exists(folder_ / kPendingCommitName)) {
    shared.reset();
    release();
    try {
      sweep(finished.emplace(folder_));
    } catch (const IoError& error) {
      throw IoError(std::format("The data folder's last commit must be finished first. {}", error.what()));
    }
  }
  pin_latest_commit();
  state_ = reader.read();
}

FolderSnapshot::~FolderSnapshot() {
  bool may_have_kept_files = !read_locks_.empty();
  try {
    may_have_kept_files = may_have_kept_files || (pins_ && pins_->commits() != commit_);
  } catch (const IoError&) {
    // Then a sweep would fail too.
  }
  release();
  if (may_have_kept_files) {
    sweep_if_free(folder_);
  }
}

void FolderSnapshot::pin_latest_commit() {
  pins_ = Pins::if_present(folder_);
  commit_ = pins_ ? pins_->commits() : 0;
  if (pins_) {
    pins_->pin_folder(commit_);
  }
}

bool FolderSnapshot::read_between_commits(FolderReader& reader) {
  pin_latest_commit();
  try {
    state_ = reader.read();
  } catch (const IoError&) {
    return false;  // A sweep may have removed a schema's folder. A lasting fault shows again under the lock.
  }
  // A commit of several renames is counted before its folder goes, so the folder must be asked about first.
  if (path_exists(folder_ / kPendingCommitName)) {
    return false;
  }
  return pins_ ? pins_->commits() == commit_ && pins_->is_current() : !path_exists(folder_ / kPinsName);
}

void FolderSnapshot::keep_table(const Path& table_folder) {
  if (pins_) {
    pins_->pin_table(table_folder, commit_);
  } else if (!read_locks_.contains(table_folder)) {
    if (const auto& lock = read_locks_[table_folder] = OpenFile::if_present(table_folder / kReadLockName)) {
      lock->lock_shared();
    }
  }
}

void FolderSnapshot::release_other_tables() const {
  if (pins_) {
    pins_->unpin_folder();
  }
}

void FolderSnapshot::release() {
  pins_.reset();
  read_locks_.clear();
}

void FolderSnapshot::keep_all_tables() {
  if (!pins_) {
    pins_ = Pins::create(folder_);
    pins_->pin_folder(commit_);
  }
}

void FolderSnapshot::announce_change(const Path& table_folder) {
  keep_all_tables();
  if (pins_) {
    pins_->announce_change(table_folder);
  }
}

}  // namespace merganser
