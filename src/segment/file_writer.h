// Writes a segment's share of a hold to files, through DuckDB's COPY.
#pragma once

#include "segment/stage_run.h"
#include "protocol/table_layout.h"

namespace merganser {

// Returns once the files are on disk.
[[nodiscard]] std::vector<WrittenFile> write_files(const SegmentParts& segment, const WriteFiles& command);

}  // namespace merganser
