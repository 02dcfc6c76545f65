// Chooses which small files of a table to merge.
//
// Files fall into three classes of size, each about eight times the one before. The newest files are merged once enough
// of one class have gathered, so a row is rewritten only a few times, and a table has only a few small files.
#pragma once

#include <vector>

#include "store/manifest.h"

namespace merganser {

// A write of fewer rows makes one file, whatever the number of segments or buckets.
inline constexpr std::uint64_t kSmallWriteRows = std::uint64_t{1} << 19;

// Both return places in the list of files. In a table without keys, those of one merge adjoin, which keeps the order of
// the rows. Only the files from `first` on may be merged.
[[nodiscard]] std::vector<std::size_t> files_due_for_merging(const Manifest& table, std::size_t first = 0);
// Returns the next merge that VACUUM makes, or none.
[[nodiscard]] std::vector<std::size_t> files_to_vacuum(const Manifest& table);

}  // namespace merganser
