// Removes the data files that no manifest names, as soon as no reader needs them.
//
// Before a commit replaces files, it lists them in a marker named .retired-<the commit's number>-<id>. The marker and
// its files go once nobody reads an earlier commit. Any other unnamed file was left by a writer that died.
#pragma once

#include <string>
#include <vector>

#include "store/commit_lock.h"

namespace merganser {

// Call these before the commit. With no names, all the files of the folder are retired, which takes no space on disk.
void mark_unswept(const Path& table_folder);
void retire_files(const CommitLock& lock, const Path& table_folder, const std::vector<std::string>& names);

// A failure only leaves the markers for a later sweep.
void sweep(const CommitLock& lock) noexcept;
// Does the same, if there is anything to sweep, and neither a lock nor a right to write is lacking.
void sweep_if_free(const Path& data_folder) noexcept;

}  // namespace merganser
