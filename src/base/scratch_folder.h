// A hidden folder that does not outlive its owner for long, even if the owner is killed.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/durable_files.h"

namespace merganser {

// The owner locks a file beside the folder, so a folder whose lock is free was abandoned.
class ScratchFolder {
 public:
  // Also removes the abandoned scratch folders in `parent`.
  explicit ScratchFolder(const Path& parent, std::filesystem::perms permissions = std::filesystem::perms::all);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ScratchFolder(ScratchFolder&&) = delete;
  ScratchFolder& operator=(ScratchFolder&&) = delete;
  // Removes the folder, unless it was renamed away.
  ~ScratchFolder();

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] const std::string& id() const { return id_; }

  static void remove_abandoned(const Path& parent) noexcept;
  // Whether a folder entry of this name is a scratch folder or its lock file.
  [[nodiscard]] static bool owns_name(std::string_view name);

 private:
  std::string id_;
  Path path_;
  std::optional<OpenFile> lock_;
};

}  // namespace merganser
