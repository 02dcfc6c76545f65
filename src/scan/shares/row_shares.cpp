#include "scan/shares/row_shares.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace merganser {
namespace {

// A cut may move by this part of a share.
constexpr std::uint64_t kSharesPerSlack = 32;

constexpr std::size_t kFewestGroupsToSample = 32;
constexpr std::size_t kGroupsPerSampledGroup = 16;
constexpr std::size_t kFewestSampledGroups = 4;
constexpr std::size_t kMostSampledGroups = 64;
constexpr std::uint64_t kRowsPerSampledRow = 8;  // of a sampled group

std::uint64_t snap(std::uint64_t row, std::span<const std::uint64_t> ends, std::uint64_t slack) {
  const auto above = std::ranges::lower_bound(ends, row);
  const std::uint64_t up = above != ends.end() ? *above - row : UINT64_MAX;
  const std::uint64_t down = above != ends.begin() ? row - *(above - 1) : UINT64_MAX;
  if (std::min(up, down) > slack) {
    return row;
  }
  return up <= down ? row + up : row - down;
}

// One from each of several equal runs of row groups, at places that follow no period of the files.
std::multimap<std::string_view, FileShare> choose_stretches(std::span<const FileShare> files,
                                                            std::span<const std::uint64_t> ends) {
  const std::size_t runs = std::clamp(ends.size() / kGroupsPerSampledGroup, kFewestSampledGroups, kMostSampledGroups);
  std::multimap<std::string_view, FileShare> stretches;
  std::size_t file = 0;
  std::uint64_t file_start = 0;
  for (std::size_t run = 0; run < runs && ends.back() > 0; ++run) {
    // By row, so that a group's chance follows its size.
    const auto place = static_cast<double>(run) + std::fmod(static_cast<double>(run + 1) * std::numbers::phi, 1.0);
    const auto row = static_cast<std::uint64_t>(place / static_cast<double>(runs) * static_cast<double>(ends.back()));
    const auto end = std::ranges::upper_bound(ends, row);
    const std::uint64_t start = end == ends.begin() ? 0 : *(end - 1);
    while (file_start + files[file].end_row <= row) {
      file_start += files[file++].end_row;
    }
    const std::uint64_t length = std::min(*end - start, 1 + (ends.back() / ends.size() / kRowsPerSampledRow));
    stretches.emplace(files[file].path,
                      FileShare{.first_row = start - file_start, .end_row = start - file_start + length});
  }
  return stretches;
}

}  // namespace

std::vector<std::vector<FileShare>> share_rows(std::span<const FileShare> files,
                                               std::span<const std::uint64_t> row_group_ends,
                                               const adapt::Weights& weights) {
  const int segments = weights.segments();
  std::vector<std::vector<FileShare>> shares(segments);
  const std::uint64_t total = row_group_ends.empty() ? 0 : row_group_ends.back();
  std::size_t file = 0;
  std::uint64_t file_start = 0;
  std::uint64_t row = 0;
  for (int segment = 0; segment < segments; ++segment) {
    const std::uint64_t end =
        snap(total * weights.before(segment + 1) / weights.total(), row_group_ends, total / segments / kSharesPerSlack);
    while (row < end) {
      while (file_start + files[file].end_row <= row) {
        file_start += files[file++].end_row;
      }
      const std::uint64_t end_row = std::min(files[file].end_row, end - file_start);
      shares[segment].push_back(files[file].between(row - file_start, end_row));
      row = file_start + end_row;
    }
  }
  return shares;
}

std::vector<std::vector<FileShare>> sample_shares(std::span<const std::vector<FileShare>> shares,
                                                  std::span<const FileShare> files,
                                                  std::span<const std::uint64_t> row_group_ends) {
  if (row_group_ends.size() < kFewestGroupsToSample) {
    return {};
  }
  const auto stretches = choose_stretches(files, row_group_ends);
  std::vector<std::vector<FileShare>> sample;
  for (const std::vector<FileShare>& share : shares) {
    std::vector<FileShare>& kept = sample.emplace_back();
    for (const FileShare& file : share) {
      for (auto [stretch, end] = stretches.equal_range(file.path); stretch != end; ++stretch) {
        const std::uint64_t first_row = std::max(file.first_row, stretch->second.first_row);
        const std::uint64_t end_row = std::min(file.end_row, stretch->second.end_row);
        if (first_row < end_row) {
          kept.push_back(file.between(first_row, end_row));
        }
      }
    }
  }
  return sample;
}

std::vector<std::vector<FileShare>> share_buckets(std::span<const FileShare> files, const TableLayout& layout,
                                                  const adapt::Weights& weights) {
  std::vector<std::vector<FileShare>> shares(weights.segments());
  const auto share_of = [&](std::uint32_t bucket) -> std::vector<FileShare>& {
    return shares[adapt::segment_of(bucket * (adapt::kBuckets / layout.bucket_count), weights, layout.bucket_count)];
  };
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::vector<std::uint32_t>& packed = layout.files[i].packed_rows;
    if (packed.empty()) {
      share_of(layout.files[i].bucket).push_back(files[i]);
    }
    const std::vector<FileShare>* previous = nullptr;
    std::uint64_t row = 0;
    for (std::uint32_t bucket = 0; bucket < packed.size(); row += packed[bucket++]) {
      if (packed[bucket] == 0) {
        continue;
      }
      std::vector<FileShare>& share = share_of(bucket);
      if (std::exchange(previous, &share) != &share) {
        share.emplace_back(files[i]).first_row = row;
      }
      share.back().end_row = row + packed[bucket];
    }
  }
  return shares;
}

std::vector<std::vector<FileShare>> share_files(std::span<const FileShare> files, int segments) {
  std::uint64_t total = 0;
  for (const FileShare& file : files) {
    total += file.stamp.bytes + 1;
  }
  std::vector<std::vector<FileShare>> shares(segments);
  std::uint64_t before = 0;
  for (const FileShare& file : files) {
    shares[(before + (file.stamp.bytes / 2)) * segments / total].push_back(file);
    before += file.stamp.bytes + 1;
  }
  return shares;
}

}  // namespace merganser
