// The names of the store's own files, and the check that keeps other writers away from them.
#pragma once

#include <string_view>

#include "base/durable_files.h"

namespace merganser {

// In the data folder.
inline constexpr std::string_view kCommitLockName = ".merganser.lock";
inline constexpr std::string_view kPinsName = ".merganser.pins";
inline constexpr std::string_view kPendingCommitName = ".merganser-commit";

// In a table's folder. Readers of the first release lock the first of these, and so do others if there are no pins.
inline constexpr std::string_view kReadLockName = ".readers.lock";
inline constexpr std::string_view kUnsweptName = ".unswept";
inline constexpr std::string_view kRetiredPrefix = ".retired-";

[[nodiscard]] bool is_marker_name(std::string_view name);
// Whether the file holds the stored definitions, or is part of a stored table, or of a dropped one that is still read.
[[nodiscard]] bool is_own_file(const Path& file);
// Throws an SqlError if is_own_file() is true. Call this before writing, moving or removing a file that a user names.
void refuse_own_file(const Path& file);

}  // namespace merganser
