// Finds the pairs of probe and build rows whose keys are equal, for one probe batch at a time. Each thread has its own
// matcher.
//
// A lookup gives each probe row the range of build rows that have its index word (see row_layout.h). Each step of the
// lookup is one tight loop over the batch, which prefetches ahead of itself. No branch and no store's address depends
// on what the loop loads, so cache misses overlap. The rows that dropped out are removed afterwards, in SIMD.
#pragma once

#include "exec/join/join_table.h"
#include "exec/join/pairs.h"

namespace merganser {

class HashMatcher {
 public:
  explicit HashMatcher(const JoinShape& shape);

  void look_up(const JoinTable& table, DataChunk& probe);
  [[nodiscard]] bool exhausted() const { return next_ == candidates_; }
  [[nodiscard]] const KeyBatch& keys() const { return keys_; }
  // A candidate is a probe row that has found build rows with its index word.
  [[nodiscard]] idx_t candidate_count() const { return candidates_; }
  [[nodiscard]] std::uint32_t probe_row(idx_t candidate) const { return rows_[candidate]; }
  [[nodiscard]] RowRange build_rows(idx_t candidate) const {
    return {.begin = begins_[candidate], .end = ends_[candidate]};
  }
  // Drops those pairs of candidates whose keys differ.
  void compare_keys(Pairs& pairs) const;

  // Yields the next batch of pairs. Calling it until exhausted() yields every pair.
  void next_pairs(Pairs& pairs);
  // Yields a few pairs for each probe row that `matched` does not yet flag. This serves joins that need only one match
  // for each probe row.
  void next_tries(const std::uint8_t* matched, Pairs& pairs);
  // Skips the keys whose build rows are flagged already. This serves joins that only flag build rows and have no
  // residual condition.
  void skip_flagged_keys();

 private:
  static constexpr idx_t kAhead = kPrefetchDistance;
  using Padded = std::array<std::uint32_t, kBatchRows + kAhead>;

  template <bool kPrefetch>
  void find_dense_slots(idx_t count);
  template <bool kPrefetch>
  void find_hashed_slots(const std::uint64_t* hashes, idx_t count);
  template <bool kPrefetch, bool kUnique>
  void narrow_to_word(const std::uint64_t* hashes);
  template <class Test>
  void keep_candidates(Test&& keeps);
  void close_up(idx_t count);
  void compare_key(const RowField& field, const KeyColumn& key, bool null_safe, Pairs& pairs) const;

  const JoinShape& shape_;
  const JoinTable* table_ = nullptr;
  KeyBatch keys_;
  Padded slots_{};
  Batch<std::uint32_t> tags_{};

  // Candidate j is probe row rows_[j], which may match build rows begins_[j] to ends_[j].
  Padded rows_{};
  Padded begins_{};
  Padded ends_{};
  idx_t candidates_ = 0;
  idx_t next_ = 0;
  std::uint32_t tries_ = 1;
};

}  // namespace merganser
