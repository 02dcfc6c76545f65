// Joins batches of probe rows with a table, for every join type. Each thread has its own prober. For a batch, the
// prober emits the matching pairs, and then each probe row's own outcome. It only flags the build rows that matched,
// and build_outcomes.h emits their outcomes.
#pragma once

#include "exec/join/index_matcher.h"
#include "exec/join/residual.h"
#include "exec/join/table_builder.h"

namespace merganser {

class Prober {
 public:
  Prober(const JoinContext& context, const JoinShape& shape);

  // Starts a probe batch against a table that holds the whole build side.
  void start(const JoinTable& table, DataChunk& probe);
  // Starts a probe batch against a table that holds one of several pieces of the build side. `matched` has a byte for
  // each probe row, and the caller carries it from piece to piece.
  void start_piece(const JoinTable& table, DataChunk& probe, std::uint8_t* matched, bool is_last);
  // Fills `out`, which may stay empty. Returns whether the probe batch has more output to come.
  bool next(DataChunk& out);

 private:
  [[nodiscard]] bool has_more_pairs() const;
  void find_pairs();
  void flag_probe_rows();
  void emit_pairs(DataChunk& out);
  void emit_padded_batch(DataChunk& out);
  void emit_outcomes(DataChunk& out);
  void emit_probe_columns(const std::uint32_t* rows, idx_t count, bool rows_differ, DataChunk& out);
  void emit_marks(Vector& marks) const;

  const JoinContext& context_;
  const JoinShape& shape_;
  const adapt::JoinTraits& traits_;
  std::optional<HashMatcher> matcher_;
  std::optional<IndexMatcher> index_matcher_;
  Residual residual_;

  const JoinTable* table_ = nullptr;
  std::uint64_t pairs_emitted_ = 0;  // counts only the pairs from `table_`
  DataChunk* probe_ = nullptr;
  std::uint8_t* matched_ = nullptr;
  bool uses_index_ = false;
  bool settles_now_ = false;
  bool one_match_at_most_ = false;
  bool all_matched_ = false;
  Batch<std::uint8_t> own_matched_{};
  Pairs pairs_{};
};

}  // namespace merganser
