// Builds a JoinTable from slices, in parallel and with no atomic operation:
//
//   1. find the key's bounds, and choose a dense or a hashed index;
//   2. count the rows of each partition, which is a range of slots small enough for the cache;
//   3. write each row into its partition;
//   4. sort each partition by slot, in cache, and fill its part of the directory.
#pragma once

#include "duck/cancellation.h"
#include "exec/join/join_record.h"
#include "exec/join/join_table.h"

namespace merganser {

// What a join uses of its segment.
struct JoinContext {
  duckdb::ClientContext& client;
  MemoryBudget& memory;
  const Cancellation& cancellation;
  JoinRecord& record;
};

// A slice may have one column more than the build side, with its rows' ids.
struct BuildRows {
  std::vector<Slice> slices;
  std::uint64_t rows = 0;
  std::uint64_t owned_bytes = 0;  // of the slices that no hold has counted
  bool complete = false;          // the source has no more
};

// What a hashed table takes for each row, beside the strings.
[[nodiscard]] std::uint64_t table_bytes_per_row(const JoinShape& shape);

// Takes slices until their table would exceed `budget`.
[[nodiscard]] BuildRows collect_build_rows(const JoinContext& context, const JoinShape& shape, SliceSource& source,
                                           std::uint64_t budget, std::size_t threads);

[[nodiscard]] std::unique_ptr<JoinTable> build_table(const JoinContext& context, const JoinShape& shape,
                                                     BuildRows input, std::size_t threads);

}  // namespace merganser
