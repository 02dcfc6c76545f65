#include "plan/row_shares.h"

#include <algorithm>

namespace merganser {
namespace {

// A cut may move by this part of a share.
constexpr std::uint64_t kSharesPerSlack = 32;

std::uint64_t snap(std::uint64_t row, std::span<const std::uint64_t> ends, std::uint64_t slack) {
  const auto above = std::ranges::lower_bound(ends, row);
  const std::uint64_t up = above != ends.end() ? *above - row : UINT64_MAX;
  const std::uint64_t down = above != ends.begin() ? row - *(above - 1) : UINT64_MAX;
  if (std::min(up, down) > slack) return row;
  return up <= down ? row + up : row - down;
}

}  // namespace

std::vector<std::vector<FileShare>> share_rows(std::span<const FileShare> files,
                                               std::span<const std::uint64_t> row_group_ends, int segments) {
  std::vector<std::vector<FileShare>> shares(segments);
  const std::uint64_t total = row_group_ends.empty() ? 0 : row_group_ends.back();
  std::size_t file = 0;
  std::uint64_t file_start = 0;
  std::uint64_t row = 0;
  for (int segment = 0; segment < segments; ++segment) {
    const std::uint64_t end =
        snap(total * (segment + 1) / segments, row_group_ends, total / segments / kSharesPerSlack);
    while (row < end) {
      while (file_start + files[file].end_row <= row) file_start += files[file++].end_row;
      FileShare& share = shares[segment].emplace_back(files[file]);
      share.first_row = row - file_start;
      share.end_row = std::min(share.end_row, end - file_start);
      row = file_start + share.end_row;
    }
  }
  return shares;
}

std::vector<std::vector<FileShare>> share_files(std::span<const FileShare> files, int segments) {
  std::uint64_t total = 0;
  for (const FileShare& file : files) total += file.stamp.bytes + 1;
  std::vector<std::vector<FileShare>> shares(segments);
  std::uint64_t before = 0;
  for (const FileShare& file : files) {
    shares[(before + (file.stamp.bytes / 2)) * segments / total].push_back(file);
    before += file.stamp.bytes + 1;
  }
  return shares;
}

}  // namespace merganser
