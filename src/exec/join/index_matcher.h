// Finds the pairs that a table's ResidualIndex does not rule out, for one probe batch at a time. Each thread has its
// own matcher.
#pragma once

#include "exec/join/hash_matcher.h"
#include "exec/join/term_words.h"

namespace merganser {

class IndexMatcher {
 public:
  IndexMatcher(duckdb::ClientContext& client, const JoinShape& shape);

  // `keys` has looked the batch up, or is null if the join has no key. Returns false if the index does not serve this
  // batch.
  [[nodiscard]] bool start(const JoinTable& table, DataChunk& probe, const HashMatcher* keys);
  [[nodiscard]] bool exhausted() const { return branch_ == branches_.size(); }
  // Yields the next pairs, which may be none. A join that needs only one match for each probe row passes `matched`,
  // and gets a few pairs for each row that is not yet flagged there.
  void next_pairs(const std::uint8_t* matched, Pairs& pairs);

 private:
  // What one probe row asks of a build row's sorted word and of its reach.
  struct Wanted {
    std::int64_t least;
    std::int64_t greatest;
    std::int64_t excluded;
    std::int64_t reach;
  };
  struct Branch {
    std::unique_ptr<TermWords> words;
    std::vector<Wanted> wanted;  // by probe row
  };
  struct Candidate {
    std::uint32_t probe_row;
    RowRange positions;
  };

  void find_wanted(std::size_t branch, idx_t count);
  void open_branch();
  // Moves each candidate's begin, or its end, to the first position whose word is at least `word_of(wanted)`.
  void search(std::uint32_t RowRange::* edge, auto&& word_of);
  void take_pairs(Candidate& candidate, idx_t most, Pairs& pairs) const;
  void skip_hopeless_rows(const Wanted& wanted, RowRange& positions) const;
  [[nodiscard]] bool came_earlier(std::uint32_t probe_row, std::uint32_t build_row) const;
  [[nodiscard]] const BranchOrder& order() const { return table_->residual_index()->branches[branch_]; }

  const JoinShape& shape_;
  const JoinTable* table_ = nullptr;
  std::vector<Branch> branches_;
  std::vector<Candidate> by_key_;      // each probe row that has found its key, with all of that key's rows
  std::vector<Candidate> candidates_;  // what the open branch has left of those
  std::size_t branch_ = 0;
  std::size_t next_ = 0;
  idx_t tries_ = 1;
};

}  // namespace merganser
