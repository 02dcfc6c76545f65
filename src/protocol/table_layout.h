// How a table's files are hashed.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "adapt/placement.h"
#include "protocol/write_request.h"

namespace merganser {

constexpr bool is_bucket_count(std::uint64_t count) {
  return count >= kTableBuckets && count <= adapt::kBuckets && std::has_single_bit(count);
}

struct FileBuckets {
  std::uint32_t bucket = 0;
  std::vector<std::uint32_t> packed_rows{};  // if the file holds all the buckets, one after another
};

struct TableLayout {
  std::vector<std::string> key_columns;
  std::uint32_t hash_version = 0;
  std::uint32_t bucket_count = 0;
  std::vector<FileBuckets> files;  // one for each file asked about, in that order
};

// Gives the layout of these Parquet files, if all belong to one distributed table.
using LayoutLookup = std::function<std::optional<TableLayout>(const std::vector<std::string>& files)>;
// Gives the name of the data folder's table that has this file.
using TableNameLookup = std::function<std::optional<std::string>(const std::string& file)>;

}  // namespace merganser
