#include "base/folder_lock.h"

#include <unistd.h>

namespace merganser {

std::optional<FolderLock> FolderLock::if_present(const Path& folder) {
  // The previous holder removes the lock file as it leaves, and may remove the folder too. So the loop tries again
  // until the file that we locked is still in place.
  while (path_exists(folder)) {
    std::optional<OpenFile> file = OpenFile::if_present(folder / kFileName, OpenFile::Mode::kCreate);
    if (!file) {
      continue;
    }
    file->lock();
    if (file->is_linked()) {
      return FolderLock(*std::move(file));
    }
  }
  return std::nullopt;
}

FolderLock::~FolderLock() {
  if (file_.is_linked()) {
    ::unlink(file_.path().c_str());
  }
}

}  // namespace merganser
