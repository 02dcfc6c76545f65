// Cuts a list of files into one contiguous share for each segment.
#pragma once

#include <span>
#include <vector>

#include "protocol/table_layout.h"
#include "stage/step.h"

namespace merganser {

// Rows follow the weights. A cut moves to the end of a row group if one is near, since two segments would both decode
// it. `row_group_ends` counts rows from the start of the first file.
[[nodiscard]] std::vector<std::vector<FileShare>> share_rows(std::span<const FileShare> files,
                                                             std::span<const std::uint64_t> row_group_ends,
                                                             const adapt::Weights& weights);

// The first rows of a few row groups from all over `files`, each left with the segment whose share it is in.
// Empty if the row groups are so few that this would unpack much of the table.
[[nodiscard]] std::vector<std::vector<FileShare>> sample_shares(std::span<const std::vector<FileShare>> shares,
                                                                std::span<const FileShare> files,
                                                                std::span<const std::uint64_t> row_group_ends);

// Gives each segment the rows of its own buckets.
[[nodiscard]] std::vector<std::vector<FileShare>> share_buckets(std::span<const FileShare> files,
                                                                const TableLayout& layout,
                                                                const adapt::Weights& weights);

// Whole files, about even in bytes.
[[nodiscard]] std::vector<std::vector<FileShare>> share_files(std::span<const FileShare> files, int segments);

}  // namespace merganser
