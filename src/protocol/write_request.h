// How the segments are asked to write rows to files, and what they report.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace merganser {

// A distributed table's bucket is the top bits of its keys' hash. There are 6 unless CREATE TABLE asks for more.
inline constexpr std::uint32_t kTableBuckets = 64;

enum class FileCuts : std::uint8_t {
  kNone,
  kEven,          // a change to a few rows then rewrites only a small part of the table
  kSmallerAtEnd,  // the same, but a bucket's newest rows get smaller files still, as they are the likeliest to change
};

// Each segment runs  COPY (its rows) TO '<folder>/<prefix><number><extension>' (<copy_options>).
// With keys, each bucket that has rows is a stream of files. Without, each segment that has rows is one, and the
// streams are in the order of the rows. If there is no row at all, one empty file is written, so that the columns are
// known.
struct WriteRequest {
  std::string folder;  // exists already
  std::string prefix;
  std::string extension;
  std::string copy_options;  // SQL, such as "FORMAT parquet"
  std::vector<std::string> column_names;
  std::vector<std::uint32_t> key_columns;  // positions among the query's columns
  std::uint32_t bucket_count = kTableBuckets;
  bool keeps_signs_of_zeros = false;  // for Parquet whose options leave the dictionary to DuckDB
  FileCuts cuts = FileCuts::kNone;
  // Segment 0 alone writes fewer rows than this. With keys, it packs all the buckets into one file.
  std::uint64_t gathers_below = 0;
  bool syncs = true;
  // Readers list a folder by name, so in a COPY 2 must sort before 10 to keep the rows in order.
  bool pads_numbers = false;
  // The keys are those of PARTITION_BY. Each segment's rows are then one stream, which DuckDB writes as a tree of
  // folders.
  bool is_partitioned = false;

  void fields(auto& io) {
    io(folder, prefix, extension, copy_options, column_names, key_columns, bucket_count, keeps_signs_of_zeros, cuts,
       gathers_below, syncs, pads_numbers, is_partitioned);
  }
};

struct WrittenFile {
  std::string name;  // within the folder
  std::uint32_t stream = 0;
  std::uint64_t rows = 0;
  std::vector<std::uint32_t> bucket_rows{};  // of a packed file

  void fields(auto& io) { io(name, stream, rows, bucket_rows); }
};

}  // namespace merganser
