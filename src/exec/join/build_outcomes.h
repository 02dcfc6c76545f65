// The outcomes of build rows, once every probe row has passed: padded, kept or dropped by whether they matched.
#pragma once

#include "exec/join/join_record.h"
#include "exec/join/join_table.h"

namespace merganser {

// Emits the outcomes of at most a batch of a table's rows. A copied row has none yet: its match goes to the record.
void settle_table_rows(const JoinShape& shape, const JoinTable& table, RowRange rows, JoinRecord& record,
                       DataChunk& out);

// Emits the outcomes of a batch of copied rows, read on their origin segment, given every segment's matches.
void settle_copied_rows(const JoinSpec& spec, const MatchBitmap& matched_anywhere, const Slice& batch, DataChunk& out);

}  // namespace merganser
