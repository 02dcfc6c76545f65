// Whether a file is still the one that was planned. Its statistics are part of the plan, so another would give wrong
// rows.
#pragma once

#include "duckdb/common/file_system.hpp"
#include "stage/step.h"

namespace merganser {

[[nodiscard]] inline FileStamp stamp_of(duckdb::FileHandle& file) {
  return {.bytes = file.GetFileSize(), .modified_micros = file.file_system.GetLastModifiedTime(file).value};
}

inline void check_stamp(const FileShare& planned, const FileStamp& found) {
  // An object store's reply about one file leaves out the fraction of a second, and so do some tools that copy files.
  constexpr std::int64_t kSecond = duckdb::Interval::MICROS_PER_SEC;
  const auto [earlier, later] = std::minmax(found.modified_micros, planned.stamp.modified_micros);
  const bool same_time = earlier == later || (earlier % kSecond == 0 && later - earlier < kSecond);
  if (same_time && found.bytes == planned.stamp.bytes) {
    return;
  }
  throw duckdb::IOException(
      "The file \"%s\" changed while the query ran, or is not the same file on every segment. Run the query again.",
      planned.path);
}

}  // namespace merganser
