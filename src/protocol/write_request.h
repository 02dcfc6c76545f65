// How the segments are asked to write rows to files, and what they report.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace merganser {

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
