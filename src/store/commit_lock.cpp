#include "store/commit_lock.h"

#include <algorithm>
#include <set>

#include "merganser/error.h"
#include "store/checked_json.h"
#include "store/own_files.h"

namespace merganser {
namespace {

constexpr std::uint32_t kCommitListVersion = 1;
constexpr std::string_view kCommitListName = "renames.json";

OpenFile wait_for_commit_lock(const Path& data_folder) {
  OpenFile lock(data_folder / kCommitLockName, OpenFile::Mode::kCreate);
  lock.lock();
  return lock;
}

// A rename whose source is gone was made before a crash.
void rename_all(const std::vector<Rename>& renames, bool may_be_made) {
  std::set<Path> folders;
  for (const auto& [from, to] : renames) {
    if (!may_be_made || path_exists(from)) {
      rename_path(from, to);
    }
    folders.insert(to.parent_path());
  }
  std::ranges::for_each(folders, sync_folder);
}

// The paths are relative to the data folder, and are as they will be once the staging folder has been renamed.
Json encode_renames(const std::vector<Rename>& renames, const Path& staging, const Path& data_folder) {
  Json list = Json::array();
  for (const auto& [from, to] : renames) {
    const Path staged = from.lexically_relative(staging);
    const Path source = *staged.begin() == ".." ? from.lexically_relative(data_folder) : kPendingCommitName / staged;
    list.push_back({{"from", source.native()}, {"to", to.lexically_relative(data_folder).native()}});
  }
  return list;
}

std::vector<Rename> decode_renames(const Json& list, const Path& data_folder) {
  const auto inside = [&](const Json& text) {
    const Path path = text.get<std::string>();
    require_of_file(path.is_relative() && std::ranges::count(path, Path("..")) == 0, "a path leaves the data folder");
    return data_folder / path;
  };
  std::vector<Rename> renames;
  for (const Json& rename : list) {
    renames.push_back({.from = inside(rename.at("from")), .to = inside(rename.at("to"))});
  }
  return renames;
}

}  // namespace

CommitLock::CommitLock(const Path& data_folder) : CommitLock(data_folder, wait_for_commit_lock(data_folder)) {}

CommitLock::CommitLock(Path data_folder, OpenFile locked)
    : folder_(std::move(data_folder)), lock_(std::move(locked)), pins_(Pins::create(folder_)) {
  finish_pending_commit();
}

std::optional<CommitLock> CommitLock::if_free(const Path& data_folder) {
  OpenFile lock(data_folder / kCommitLockName, OpenFile::Mode::kCreate);
  return lock.try_lock() ? std::optional(CommitLock(data_folder, std::move(lock))) : std::nullopt;
}

bool CommitLock::publish(const Publication& publication) const {
  if (publication.visible.size() <= 1) {
    rename_all(publication.unseen, /*may_be_made=*/false);
    rename_all(publication.visible, /*may_be_made=*/false);
    pins_.count_commit();
    return true;
  }
  const Path& staging = publication.staging;
  write_synced(staging / kCommitListName,
               encode_checked({{"version", kCommitListVersion},
                               {"unseen", encode_renames(publication.unseen, staging, folder_)},
                               {"visible", encode_renames(publication.visible, staging, folder_)}}));
  sync_folder(staging);
  rename_path(staging, folder_ / kPendingCommitName);
  try {
    finish_pending_commit();
    return true;
  } catch (const Error&) {
    return false;  // To report a failure would have the caller make the same change twice.
  }
}

void CommitLock::finish_pending_commit() const {
  const Path pending = folder_ / kPendingCommitName;
  if (!path_exists(pending)) {
    return;
  }
  sync_folder(folder_);
  const Path list = pending / kCommitListName;
  if (const std::optional<OpenFile> file = OpenFile::if_present(list)) {
    const CheckedFile checked{.kind = "unfinished commit",
                              .path = list.native(),
                              .remedy = "Restore the data folder.",
                              .versions = {{"version", kCommitListVersion}}};
    Publication publication;
    decode_checked(file->read(kMaxCheckedJsonBytes), checked, [&](const Json& content) {
      publication.unseen = decode_renames(content.at("unseen"), folder_);
      publication.visible = decode_renames(content.at("visible"), folder_);
    });
    rename_all(publication.unseen, /*may_be_made=*/true);
    rename_all(publication.visible, /*may_be_made=*/true);
    pins_.count_commit();
    // If the list came back after a power cut, it would drop a table that a later commit has made again.
    std::filesystem::remove(list);
    sync_folder(pending);
  }
  std::error_code error;
  if (std::filesystem::remove_all(pending, error); error) {
    throw_file_error("remove", pending, error.value());
  }
}

}  // namespace merganser
