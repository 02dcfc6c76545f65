// Writes a segment's share of a hold to files, through DuckDB's COPY.
#pragma once

#include "segment/query_parts.h"

namespace merganser {

// A database needs this once, before it can write.
void register_file_writer(duckdb::DatabaseInstance& database);

// Returns once the files are on disk.
[[nodiscard]] std::vector<WrittenFile> write_files(const QueryParts& query, const WriteFiles& command);

}  // namespace merganser
