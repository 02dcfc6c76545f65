// The rows of files that one segment reads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/file_extras.h"

namespace merganser {

struct FileStamp {
  std::uint64_t bytes = 0;
  std::int64_t modified_micros = 0;
  std::string version{};  // an object store's tag

  void fields(auto& io) { io(bytes, modified_micros, version); }
  bool operator==(const FileStamp&) const = default;
};

struct FileShare {
  std::string path{};
  FileStamp stamp{};
  std::uint64_t first_row = 0;  // for Parquet; other formats are read whole
  std::uint64_t end_row = 0;
  std::optional<FileExtras> extras{};

  // The same file, from row `first` up to row `end`.
  [[nodiscard]] FileShare between(std::uint64_t first, std::uint64_t end) const {
    FileShare part{.path = path, .stamp = stamp, .first_row = first, .end_row = end};
    if (extras) {
      part.extras = {.number = extras->number, .deleted = extras->deleted.between(first, end)};
    }
    return part;
  }

  void fields(auto& io) { io(path, stamp, first_row, end_row, extras); }
};

[[nodiscard]] inline std::uint64_t rows_to_read(const std::vector<FileShare>& files) {
  std::uint64_t rows = 0;
  for (const FileShare& file : files) {
    rows += file.end_row - file.first_row;
  }
  return rows;
}

// One segment's part of one scan.
struct ScanShare {
  std::vector<FileShare> files{};
  bool may_be_taken = false;  // by a segment that has finished its own
  void fields(auto& io) { io(files, may_be_taken); }
};
using StageShare = std::vector<ScanShare>;  // by scan

}  // namespace merganser
