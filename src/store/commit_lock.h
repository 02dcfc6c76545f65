// The right to change a data folder, and the renames that make a change visible.
//
// A change to one file or folder is one rename. A larger one is first listed in its staging folder, and becomes visible
// when that folder is renamed to .merganser-commit. Whoever takes the lock next finishes a commit whose writer died.
#pragma once

#include <optional>
#include <vector>

#include "store/pins.h"

namespace merganser {

struct Rename {
  Path from;
  Path to;
};

struct Publication {
  Path staging;                  // a synced folder with all that is new
  std::vector<Rename> unseen{};  // these move data files, which no manifest names yet
  std::vector<Rename> visible{};
};

class CommitLock {
 public:
  // Waits for the lock.
  explicit CommitLock(const Path& data_folder);
  [[nodiscard]] static std::optional<CommitLock> if_free(const Path& data_folder);

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] const Pins& pins() const { return pins_; }
  // Returns false if the commit stands, but its renames had to be left to the lock's next holder.
  bool publish(const Publication& publication) const;

 private:
  CommitLock(Path data_folder, OpenFile locked);
  void finish_pending_commit() const;

  Path folder_;
  OpenFile lock_;
  Pins pins_;
};

}  // namespace merganser
