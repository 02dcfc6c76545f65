// Makes a data folder go from one state to another, in one rename.
#pragma once

#include "store/commit_lock.h"
#include "store/folder_snapshot.h"

namespace merganser {

// `staging` is a scratch folder in the data folder, and holds the new data files.
void publish_state(const CommitLock& lock, const FolderState& current, const FolderState& wanted, const Path& staging);

}  // namespace merganser
