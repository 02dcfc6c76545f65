#include "base/scratch_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace merganser {
namespace {

constexpr std::string_view kPrefix = ".merganser-scratch-";
constexpr std::string_view kLockExtension = ".lock";

Path lock_of(Path folder) { return folder += kLockExtension; }

// The lock file is removed last, so that a folder is never left without its lock file.
void remove_with_lock(const Path& folder) {
  std::error_code error;
  std::filesystem::remove_all(folder, error);
  if (!error) {
    std::filesystem::remove(lock_of(folder), error);
  }
}

bool belongs_to_this_user(const Path& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 && status.st_uid == ::geteuid();
}

}  // namespace

ScratchFolder::ScratchFolder(const Path& parent, std::filesystem::perms permissions) {
  remove_abandoned(parent);
  // Another process may mistake our new lock file for an abandoned one, and remove it before we lock it.
  while (!lock_ || !lock_->is_linked()) {
    id_ = make_unique_id();
    path_ = parent / (std::string(kPrefix) + id_);
    lock_.emplace(lock_of(path_), OpenFile::Mode::kCreate);
    lock_->lock();
  }
  if (::mkdir(path_.c_str(), static_cast<mode_t>(permissions)) != 0) {
    const int error_number = errno;
    ::unlink(lock_of(path_).c_str());
    throw_file_error("create", path_, error_number);
  }
}

ScratchFolder::~ScratchFolder() { remove_with_lock(path_); }

bool ScratchFolder::owns_name(std::string_view name) {
  if (name.ends_with(kLockExtension)) {
    name.remove_suffix(kLockExtension.size());
  }
  return name.starts_with(kPrefix) && is_unique_id(name.substr(kPrefix.size()));
}

void ScratchFolder::remove_abandoned(const Path& parent) noexcept {
  try {
    for (const auto& entry : std::filesystem::directory_iterator(parent)) {
      Path path = entry.path();
      if (path.native().ends_with(kLockExtension) && owns_name(path.filename().native()) &&
          belongs_to_this_user(path)) {
        const OpenFile lock(path, OpenFile::Mode::kCreate);
        if (lock.try_lock()) {
          remove_with_lock(path.replace_extension());
        }
      }
    }
  } catch (const std::exception&) {
    // The next run tries again.
  }
}

}  // namespace merganser
