// How a table's files are hashed.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "protocol/write_request.h"

namespace merganser {

// A distributed table's bucket is the top 6 bits of its keys' hash.
inline constexpr std::uint32_t kTableBuckets = 64;

struct TableLayout {
  std::vector<std::string> key_columns;
  std::uint32_t hash_version = 0;
  std::uint32_t bucket_count = 0;
  std::vector<std::uint32_t> file_buckets;  // one for each file asked about, in that order
};

// Gives the layout of these Parquet files, if all belong to one distributed table.
using LayoutLookup = std::function<std::optional<TableLayout>(const std::vector<std::string>& files)>;
// Gives the name of the data folder's table that has this file.
using TableNameLookup = std::function<std::optional<std::string>(const std::string& file)>;

}  // namespace merganser
