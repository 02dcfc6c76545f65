// Reads a source on several of a segment's threads, outside any DuckDB pipeline.
#pragma once

#include <functional>

#include "exec/hold/slice.h"

namespace merganser {

// Passes each slice to `take`, with a number below `readers` that no other thread is using at that moment. Reading
// stops soon after `take` has returned false. Returns whether the source has ended.
//
// While slices are on their way, only the calling thread waits. The others are free for other queries.
bool read_in_parallel(duckdb::ClientContext& client, SliceSource& source, std::size_t readers,
                      const std::function<bool(std::size_t reader, Slice slice)>& take);

}  // namespace merganser
