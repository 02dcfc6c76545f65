// Whether a file is still the one that was planned. Its statistics are part of the plan, so another would give wrong
// rows.
#pragma once

#include "duckdb/common/file_system.hpp"
#include "plan/step.h"

namespace merganser {

[[nodiscard]] inline FileStamp stamp_of(duckdb::FileHandle& file) {
  return {.bytes = file.GetFileSize(), .modified_micros = file.file_system.GetLastModifiedTime(file).value};
}

inline void check_stamp(const FileShare& planned, FileStamp found) {
  if (found == planned.stamp) return;
  // An object store's listing may give fractions of a second, which its reply about one file leaves out.
  const auto seconds = [](FileStamp stamp) { return stamp.modified_micros / duckdb::Interval::MICROS_PER_SEC; };
  const bool alike = found.bytes == planned.stamp.bytes && seconds(found) == seconds(planned.stamp);
  if (alike && duckdb::FileSystem::IsRemoteFile(planned.path)) return;
  throw duckdb::IOException(
      "The file \"%s\" changed while the query ran, or is not the same file on every segment. Run the query again.",
      planned.path);
}

}  // namespace merganser
