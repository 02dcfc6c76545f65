// How a table's files are hashed, and how segments are asked to write such files.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace merganser {

// A distributed table's bucket is the top 6 bits of its keys' hash.
inline constexpr std::uint32_t kTableBuckets = 64;

struct TableLayout {
  std::vector<std::string> key_columns;
  std::uint32_t hash_version = 0;
  std::uint32_t bucket_count = 0;
  std::vector<std::uint32_t> file_buckets;  // one for each file asked about, in that order
};

// The layout of these Parquet files, if all belong to one distributed table.
using LayoutLookup = std::function<std::optional<TableLayout>(const std::vector<std::string>& files)>;
// The name of the data folder's table that has this file.
using TableNameLookup = std::function<std::optional<std::string>(const std::string& file)>;

// Each segment runs  COPY (its rows) TO '<folder>/<prefix><number><extension>' (<copy_options>).
// With keys there is one file for each bucket that has rows, and the number is the bucket.
// Without, there is one for each segment that has rows, numbered in the order of the rows.
// If there is no row at all, one empty file is written, so that the columns are known.
struct WriteRequest {
  std::string folder;  // exists already
  std::string prefix;
  std::string extension;
  std::string copy_options;  // SQL, such as "FORMAT parquet"
  std::vector<std::string> column_names;
  std::vector<std::uint32_t> key_columns;  // positions among the query's columns
  bool keeps_signs_of_zeros = false;       // for Parquet whose options leave the dictionary to DuckDB

  void fields(auto& io) {
    io(folder, prefix, extension, copy_options, column_names, key_columns, keeps_signs_of_zeros);
  }
};

struct WrittenFile {
  std::string name;  // within the folder
  std::uint32_t number = 0;
  std::uint64_t rows = 0;

  void fields(auto& io) { io(name, number, rows); }
};

}  // namespace merganser
