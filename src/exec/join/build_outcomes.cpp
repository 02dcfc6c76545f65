#include "exec/join/build_outcomes.h"

namespace merganser {

void settle_table_rows(const JoinShape& shape, const JoinTable& table, RowRange rows, JoinRecord& record,
                       DataChunk& out) {
  const bool wanted = !shape.traits().keeps_unmatched_build;
  const std::optional<std::uint32_t> id_offset = table.layout().id_offset;
  Batch<std::uint32_t> kept;
  idx_t count = 0;
  std::vector<RowId> matched_copies;
  for (std::uint32_t row = rows.begin; row < rows.end; ++row) {
    const RowId id = id_offset ? load<RowId>(table.row(row) + *id_offset) : kNotCopied;
    if (id == kNotCopied) {
      kept[count] = row;
      count += static_cast<idx_t>(table.is_matched(row) == wanted);
    } else if (table.is_matched(row)) {
      matched_copies.push_back(id);
    }
  }
  record.add_matches(matched_copies);
  out.SetCardinality(count);
  for (std::size_t c = 0; c < out.ColumnCount() && count > 0; ++c) {
    const JoinOutput& output = shape.spec.outputs[c];
    if (output.from == JoinOutput::From::kBuild) {
      table.gather(output.column, kept.data(), count, out.data[c]);
    } else {
      set_all_null(out.data[c]);
    }
  }
}

void settle_copied_rows(const JoinSpec& spec, const MatchBitmap& matched_anywhere, const Slice& batch, DataChunk& out) {
  const bool wanted = !adapt::traits(spec.type).keeps_unmatched_build;
  SelectionVector kept(kBatchRows);
  idx_t count = 0;
  std::uint64_t word = 0;
  for (std::uint32_t i = 0; i < batch.rows.size(); ++i) {
    const std::uint64_t id = batch.first_id + i;
    if (i == 0 || id % 64 == 0) {
      word = matched_anywhere.word(id / 64);
    }
    if ((((word >> (id % 64)) & 1) != 0) == wanted) {
      kept.set_index(count++, i);
    }
  }
  out.SetCardinality(count);
  for (std::size_t c = 0; c < out.ColumnCount() && count > 0; ++c) {
    if (spec.outputs[c].from == JoinOutput::From::kBuild) {
      read_column(batch, spec.outputs[c].column, out.data[c]);
      out.data[c].Slice(kept, count);
    } else {
      set_all_null(out.data[c]);
    }
  }
}

}  // namespace merganser
