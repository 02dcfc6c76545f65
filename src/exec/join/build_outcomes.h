// Settles build rows once every probe row has passed. Depending on whether a build row matched, it is padded with
// NULLs, kept or dropped.
#pragma once

#include "exec/join/join_record.h"
#include "exec/join/join_table.h"

namespace merganser {

// Emits the outcomes of at most a batch of a table's rows. A copied row may also have matched on another segment, so it
// has no outcome yet, and its match is only noted in `record`.
void settle_table_rows(const JoinShape& shape, const JoinTable& table, RowRange rows, JoinRecord& record,
                       DataChunk& out);

// Emits the outcomes of a batch of copied rows, given the matches of all segments. The batch is read on the segment
// that the rows came from.
void settle_copied_rows(const JoinSpec& spec, const MatchBitmap& matched_anywhere, const Slice& batch, DataChunk& out);

}  // namespace merganser
