#include "store/small_files.h"

#include <algorithm>
#include <array>
#include <map>

namespace merganser {
namespace {

using Places = std::vector<std::size_t>;

struct SizeClass {
  std::uint64_t below;
  std::ptrdiff_t merged_at;
};
// Rewriting the smallest files costs less than opening them in a few scans.
constexpr auto kSizeClasses = std::to_array<SizeClass>({{.below = 1U << 13, .merged_at = 4},
                                                        {.below = 1U << 16, .merged_at = 8},
                                                        {.below = kSmallWriteRows, .merged_at = 8}});

// One segment writes a merge of a table without keys, as many would make small files again.
constexpr std::uint64_t kMostRowsInGatheredMerge = 8 * kSmallWriteRows;

// Wide rows count as several.
std::uint64_t weight_of(const StoredFile& file) {
  constexpr std::uint64_t kBytesPerRow = 128;
  return std::max(file.rows, file.bytes / kBytesPerRow);
}

// Packed files are a group, and so are the files of each bucket.
std::map<std::int64_t, Places> groups_of(const Manifest& table, std::size_t first) {
  const bool has_keys = !table.definition.key_columns.empty();
  std::map<std::int64_t, Places> groups;
  for (std::size_t place = first; place < table.files.size(); ++place) {
    const StoredFile& file = table.files[place];
    groups[has_keys && file.bucket_rows.empty() ? std::int64_t{file.bucket} : -1].push_back(place);
  }
  return groups;
}

Places due_in_group(const Manifest& table, const Places& group) {
  Places due;
  std::uint64_t smaller_class = 0;
  for (const SizeClass& size : kSizeClasses) {
    const auto weight = [&](std::size_t place) { return weight_of(table.files[place]); };
    const auto newest =
        std::find_if(group.rbegin(), group.rend(), [&](auto place) { return weight(place) >= size.below; }).base();
    if (std::count_if(newest, group.end(), [&](auto place) { return weight(place) >= smaller_class; }) >=
        size.merged_at) {
      due.assign(newest, group.end());
    }
    smaller_class = size.below;
  }
  return due;
}

}  // namespace

Places files_due_for_merging(const Manifest& table, std::size_t first) {
  Places due;
  for (const auto& [bucket, group] : groups_of(table, first)) {
    std::ranges::copy(due_in_group(table, group), std::back_inserter(due));
  }
  std::ranges::sort(due);
  if (table.definition.key_columns.empty()) {
    std::uint64_t weight = 0;
    const auto is_too_many = [&](auto place) {
      return (weight += weight_of(table.files[place])) > kMostRowsInGatheredMerge;
    };
    due.erase(due.begin(), std::find_if(due.rbegin(), due.rend(), is_too_many).base());
  }
  return due;
}

Places files_to_vacuum(const Manifest& table) {
  const bool has_keys = !table.definition.key_columns.empty();
  Places small;
  std::uint64_t rows = 0;
  for (std::size_t place = 0; place < table.files.size() && (has_keys || rows < kMostRowsInGatheredMerge); ++place) {
    if (weight_of(table.files[place]) < kSmallWriteRows) {
      small.push_back(place);
      rows += table.files[place].rows;
    } else if (!has_keys && small.size() > 1) {
      break;
    } else if (!has_keys) {
      small.clear();
      rows = 0;
    }
  }
  const std::size_t afterwards = has_keys && rows >= kSmallWriteRows ? table.definition.bucket_count : 1;
  return small.size() > afterwards ? small : Places();
}

}  // namespace merganser
