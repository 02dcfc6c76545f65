// Lets one process at a time change which files a folder holds. The lock leaves no file behind.

#pragma once

#include <optional>
#include <string_view>

#include "base/durable_files.h"

namespace merganser {

// The names of our locks and scratch folders start with this.
inline constexpr std::string_view kOwnNamePrefix = ".merganser";

class FolderLock {
 public:
  static constexpr std::string_view kFileName = ".merganser-folder.lock";

  // Waits for the lock. Returns nothing if there is no such folder.
  [[nodiscard]] static std::optional<FolderLock> if_present(const Path& folder);

  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  FolderLock(FolderLock&&) noexcept = default;
  FolderLock& operator=(FolderLock&&) noexcept = default;
  ~FolderLock();

 private:
  explicit FolderLock(OpenFile file) : file_(std::move(file)) {}

  OpenFile file_;
};

}  // namespace merganser
