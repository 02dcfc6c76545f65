#include "exec/join/prober.h"

#include "duckdb/common/types/sel_cache.hpp"

namespace merganser {

using From = JoinOutput::From;

Prober::Prober(const JoinContext& context, const JoinShape& shape)
    : context_(context), shape_(shape), traits_(shape.traits()), residual_(context.client, shape) {
  if (shape.keyed()) {
    matcher_.emplace(shape);
  }
}

void Prober::start(const JoinTable& table, DataChunk& probe) {
  if (traits_.settles_probe) {
    own_matched_.fill(0);
  }
  start_piece(table, probe, own_matched_.data(), true);
  one_match_at_most_ = matcher_ && table.has_unique_words();
}

void Prober::start_piece(const JoinTable& table, DataChunk& probe, std::uint8_t* matched, bool is_last) {
  if (std::exchange(table_, &table) != &table) {
    pairs_emitted_ = 0;
  }
  probe_ = &probe;
  matched_ = matched;
  settles_now_ = is_last && traits_.settles_probe;
  one_match_at_most_ = all_matched_ = false;
  residual_.start(table, probe);
  if (matcher_) {
    matcher_->look_up(table, probe);
  }
  if (table.residual_index() != nullptr && !index_matcher_) {
    index_matcher_.emplace(context_.client, shape_);
  }
  uses_index_ =
      table.residual_index() != nullptr && index_matcher_->start(table, probe, matcher_ ? &*matcher_ : nullptr);
  if (matcher_ && shape_.only_flags_build_rows() && !shape_.residual) {
    matcher_->skip_flagged_keys();
  }
}

bool Prober::has_more_pairs() const {
  if (uses_index_) {
    return !index_matcher_->exhausted();
  }
  return matcher_ ? !matcher_->exhausted() : !residual_.exhausted() && !all_matched_;
}

bool Prober::next(DataChunk& out) {
  while (has_more_pairs()) {
    context_.cancellation.check();
    find_pairs();
    if (shape_.residual) {
      context_.record.pairs_tested.fetch_add(residual_.take_pairs_tested(), std::memory_order_relaxed);
    }
    if (pairs_.count == 0) {
      continue;
    }
    if (traits_.settles_probe) {
      flag_probe_rows();
    }
    if (traits_.settles_build) {
      table_->set_matched(pairs_.build.data(), pairs_.count);
    }
    if (!traits_.emits_pairs || pairs_.count == 0) {
      continue;
    }
    if (settles_now_ && one_match_at_most_) {
      emit_padded_batch(out);
      return false;
    }
    emit_pairs(out);
    return settles_now_ || has_more_pairs();
  }
  if (settles_now_) {
    emit_outcomes(out);
  }
  return false;
}

void Prober::find_pairs() {
  const bool needs_one_match = traits_.settles_probe && !traits_.emits_pairs;
  if (uses_index_) {
    index_matcher_->next_pairs(needs_one_match ? matched_ : nullptr, pairs_);
    if (matcher_) {
      matcher_->compare_keys(pairs_);
    }
  } else if (!matcher_) {
    return residual_.next_pairs(pairs_);
  } else if (needs_one_match) {
    matcher_->next_tries(matched_, pairs_);
  } else {
    matcher_->next_pairs(pairs_);
  }
  residual_.filter(pairs_);
}

void Prober::flag_probe_rows() {
  std::uint8_t* matched = matched_;
  if (shape_.spec.type != JoinType::kSingle) {
    for (idx_t i = 0, count = pairs_.count; i < count; ++i) {
      matched[pairs_.probe[i]] = 1;
    }
    all_matched_ = !matcher_ && !traits_.emits_pairs && std::memchr(matched, 0, probe_->size()) == nullptr;
    return;
  }
  const idx_t found = pairs_.count;
  pairs_.keep_if([matched](std::uint32_t row, std::uint32_t) { return std::exchange(matched[row], 1) == 0; });
  if (pairs_.count != found && shape_.spec.second_match_is_error) {
    throw duckdb::InvalidInputException(
        "More than one row returned by a subquery used as an expression. To take any one of its rows instead, SET "
        "scalar_subquery_error_on_multiple_rows = false.");
  }
}

void Prober::emit_probe_columns(const std::uint32_t* rows, idx_t count, bool rows_differ, DataChunk& out) {
  out.SetCardinality(count);
  if (count == 0) {
    return;
  }
  const bool whole_batch = rows_differ && count == probe_->size();
  const bool one_row = !whole_batch && count > 1 && rows[0] == rows[count - 1];
  const SelectionVector selection(const_cast<std::uint32_t*>(rows));  // NOLINT(*-const-cast): only read
  duckdb::SelCache shared_dictionaries;
  for (std::size_t c = 0; c < out.ColumnCount(); ++c) {
    const JoinOutput& output = shape_.spec.outputs[c];
    if (output.from == From::kNowhere) {
      set_all_null(out.data[c]);
    }
    if (output.from != From::kProbe) {
      continue;
    }
    Vector& column = probe_->data[output.column];
    if (one_row && !column.GetType().IsNested()) {
      duckdb::ConstantVector::Reference(out.data[c], column, rows[0], probe_->size());
      continue;
    }
    out.data[c].Reference(column);
    if (!whole_batch) {
      out.data[c].Slice(selection, count, shared_dictionaries);
    }
  }
}

void Prober::emit_pairs(DataChunk& out) {
  const idx_t count = pairs_.count;
  const std::uint32_t* probe_rows = pairs_.probe.data();
  const bool rows_differ =
      one_match_at_most_ || std::adjacent_find(probe_rows, probe_rows + count) == probe_rows + count;
  emit_probe_columns(probe_rows, count, rows_differ, out);
  const bool one_build_row = !matcher_ && !uses_index_ && pairs_.build[0] == pairs_.build[count - 1];
  pairs_emitted_ += count;
  // A dictionary is worth making once each of its entries has been wanted a few times.
  const bool repeats_rows = !one_build_row && pairs_emitted_ > 2 * std::uint64_t{table_->row_count()};
  for (std::size_t c = 0; c < out.ColumnCount(); ++c) {
    const JoinOutput& output = shape_.spec.outputs[c];
    if (output.from == From::kBuildRow) {
      std::copy_n(pairs_.build.data(), count, FlatVector::GetData<std::int32_t>(out.data[c]));
    }
    if (output.from != From::kBuild) {
      continue;
    }
    const LogicalType& type = out.data[c].GetType();
    if (repeats_rows && type.InternalType() == PhysicalType::VARCHAR) {
      if (const auto* dictionary = table_->dictionaries().of(*table_, output.column, type, context_.memory)) {
        SelectionVector codes(count);
        if (dictionary->codes.empty()) {
          std::copy_n(pairs_.build.data(), count, codes.data());
        } else {
          gather(dictionary->codes.data(), pairs_.build.data(), count, codes.data());
        }
        out.data[c].Dictionary(dictionary->entries, codes);
        continue;
      }
    }
    const bool constant = one_build_row && !type.IsNested();
    table_->gather(output.column, pairs_.build.data(), constant ? 1 : count, out.data[c]);
    if (constant) {
      out.data[c].SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
    }
  }
}

// Each probe row yields exactly one row, so the probe batch passes on as it is.
void Prober::emit_padded_batch(DataChunk& out) {
  const idx_t count = probe_->size();
  Batch<std::uint32_t> build_rows{};
  Batch<std::uint8_t> padded;
  for (idx_t i = 0; i < pairs_.count; ++i) {
    build_rows[pairs_.probe[i]] = pairs_.build[i];
  }
  for (idx_t i = 0; i < count; ++i) {
    padded[i] = matched_[i] ^ 1U;
  }
  emit_probe_columns(nullptr, count, true, out);
  for (std::size_t c = 0; c < out.ColumnCount(); ++c) {
    const JoinOutput& output = shape_.spec.outputs[c];
    if (output.from == From::kBuild) {
      table_->gather(output.column, build_rows.data(), count, out.data[c], padded.data());
    }
  }
}

void Prober::emit_outcomes(DataChunk& out) {
  idx_t count = probe_->size();
  std::uint32_t* rows = pairs_.probe.data();
  if (shape_.spec.type != JoinType::kMark) {
    count = select_flagged(matched_, count, traits_.keeps_unmatched_probe ? 0 : 1, rows);
  }
  emit_probe_columns(rows, count, true, out);
  for (std::size_t c = 0; c < out.ColumnCount() && count > 0; ++c) {
    if (shape_.spec.outputs[c].from == From::kBuild) {
      set_all_null(out.data[c]);
    }
    if (shape_.spec.outputs[c].from == From::kMark) {
      emit_marks(out.data[c]);
    }
  }
}

void Prober::emit_marks(Vector& marks) const {
  const idx_t count = probe_->size();
  std::memcpy(FlatVector::GetData(marks), matched_, count);
  if (shape_.spec.build_has_null_key) {
    Batch<std::uint8_t> unknown;
    for (idx_t i = 0; i < count; ++i) {
      unknown[i] = matched_[i] ^ 1U;
    }
    apply_nulls(unknown.data(), count, marks);
  } else if (matcher_ && matcher_->keys().unmatchable() != nullptr && !shape_.spec.build_is_empty) {
    apply_nulls(matcher_->keys().unmatchable(), count, marks);
  }
}

}  // namespace merganser
