#include "exec/join/index_matcher.h"

#include <algorithm>

#include "duck/order_words.h"

namespace merganser {
namespace {

using duckdb::ExpressionType;

// The nested loop tests this many pairs in the time that it takes to fetch and test one from the index.
constexpr std::uint64_t kLoopPairsPerFetchedPair = 4;

// Returns the least or the greatest word that a build value may have. A strict limit excludes its own word only if no
// other value shares that word.
std::int64_t limit_word(ExpressionType comparison, std::int64_t word, bool is_exact) {
  if (!is_exact || word >= kGreatestOrderWord || word == INT64_MIN) {
    return word;
  }
  if (comparison == ExpressionType::COMPARE_LESSTHAN) {
    return word - 1;
  }
  return comparison == ExpressionType::COMPARE_GREATERTHAN ? word + 1 : word;
}

}  // namespace

IndexMatcher::IndexMatcher(duckdb::ClientContext& client, const JoinShape& shape) : shape_(shape) {
  for (const IndexBranch& branch : shape.index_branches) {
    branches_.push_back({.words = std::make_unique<TermWords>(client, branch.probe, branch.keys), .wanted = {}});
  }
}

bool IndexMatcher::start(const JoinTable& table, DataChunk& probe, const HashMatcher* keys) {
  table_ = &table;
  for (std::size_t branch = 0; branch < branches_.size(); ++branch) {
    if (!branches_[branch].words->evaluate(probe)) {
      return false;
    }
    find_wanted(branch, probe.size());
  }
  by_key_.clear();
  for (std::uint32_t i = 0; i < (keys != nullptr ? keys->candidate_count() : probe.size()); ++i) {
    by_key_.push_back(keys != nullptr ? Candidate{keys->probe_row(i), keys->build_rows(i)}
                                      : Candidate{i, {.begin = 0, .end = table.row_count()}});
  }
  branch_ = 0;
  open_branch();
  if (keys != nullptr || branches_.size() > 1 || shape_.index_branches[0].has_reach || !shape_.traits().emits_pairs) {
    return true;
  }
  std::uint64_t pairs = 0;
  for (const Candidate& candidate : candidates_) {
    pairs += candidate.positions.size();
  }
  return pairs * kLoopPairsPerFetchedPair < probe.size() * table.row_count();
}

void IndexMatcher::find_wanted(std::size_t branch, idx_t count) {
  const IndexBranch& terms = shape_.index_branches[branch];
  const TermWords& words = *branches_[branch].words;
  std::vector<Wanted>& wanted = branches_[branch].wanted;
  wanted.resize(count);
  for (idx_t i = 0; i < count; ++i) {
    const std::int64_t hash = words.hashes()[i];
    const bool is_open = terms.keys.empty() && hash != kNoMatchWord;
    wanted[i] = {.least = is_open ? INT64_MIN : hash,
                 .greatest = is_open ? kGreatestOrderWord : std::min(hash, kGreatestOrderWord),
                 .excluded = kNoMatchWord,
                 .reach = INT64_MIN};
  }
  for (std::size_t v = 0; v < terms.comparisons.size(); ++v) {
    const ExpressionType comparison = terms.comparisons[v];
    const bool is_exact = order_words_are_exact(terms.probe.values[v]->return_type);
    const bool is_upper = is_upper_limit(comparison);
    for (idx_t i = 0; i < count; ++i) {
      const std::int64_t word = limit_word(comparison, words.value(v)[i], is_exact);
      if (v == terms.limit_count()) {
        wanted[i].reach = is_upper ? ~word : word;
      } else if (comparison == ExpressionType::COMPARE_NOTEQUAL) {
        wanted[i].excluded = word < kGreatestOrderWord ? word : kNoMatchWord;
      } else if (is_upper) {
        wanted[i].greatest = std::min(wanted[i].greatest, word);
      } else {
        wanted[i].least = std::max(wanted[i].least, word);
      }
    }
  }
}

// All the searches of a batch take their steps together, so that their cache misses overlap.
void IndexMatcher::search(std::uint32_t RowRange::* edge, auto&& word_of) {
  const std::int64_t* words = order().words.data();
  const idx_t count = candidates_.size();
  Batch<std::uint32_t> firsts{};
  Batch<std::uint32_t> lengths;
  Batch<std::int64_t> sought{};
  std::uint32_t longest = 0;
  for (idx_t j = 0; j < count; ++j) {
    firsts[j] = candidates_[j].positions.begin;
    lengths[j] = candidates_[j].positions.size();
    sought[j] = word_of(branches_[branch_].wanted[candidates_[j].probe_row]);
    longest = std::max(longest, lengths[j]);
  }
  for (; longest > 1; longest -= longest / 2) {
    for (idx_t j = 0; j < count; ++j) {
      const std::uint32_t half = lengths[j] / 2;
      firsts[j] += half * static_cast<std::uint32_t>(words[firsts[j] + half] < sought[j]);
      lengths[j] -= half;
    }
  }
  for (idx_t j = 0; j < count; ++j) {
    candidates_[j].positions.*edge = firsts[j] + (words[firsts[j]] < sought[j] ? 1 : 0);
  }
  std::erase_if(candidates_, [](const Candidate& candidate) { return candidate.positions.size() == 0; });
}

void IndexMatcher::open_branch() {
  next_ = 0;
  tries_ = 1;
  candidates_.clear();
  std::ranges::copy_if(by_key_, std::back_inserter(candidates_), [&](const Candidate& candidate) {
    const Wanted& wanted = branches_[branch_].wanted[candidate.probe_row];
    return wanted.least <= wanted.greatest;
  });
  search(&RowRange::end, [](const Wanted& wanted) { return wanted.greatest + 1; });
  search(&RowRange::begin, [](const Wanted& wanted) { return wanted.least; });
}

void IndexMatcher::skip_hopeless_rows(const Wanted& wanted, RowRange& positions) const {
  const BranchOrder& sorted = order();
  for (std::uint32_t before = UINT32_MAX; positions.begin < positions.end && positions.begin != before;) {
    before = positions.begin;
    if (sorted.words[before] == wanted.excluded) {
      const auto words = sorted.words.begin();
      positions.begin = std::upper_bound(words + before, words + positions.end, wanted.excluded) - words;
    }
    if (!sorted.reach.empty()) {
      positions.begin = sorted.first_reaching(positions, wanted.reach);
    }
    if (!sorted.flagged_until.empty()) {
      positions.begin = std::min(sorted.first_unflagged(positions, *table_), positions.end);
    }
  }
}

void IndexMatcher::take_pairs(Candidate& candidate, idx_t most, Pairs& pairs) const {
  const BranchOrder& sorted = order();
  const Wanted& wanted = branches_[branch_].wanted[candidate.probe_row];
  const bool may_skip = wanted.excluded != kNoMatchWord || !sorted.reach.empty() || !sorted.flagged_until.empty();
  RowRange positions = candidate.positions;
  idx_t count = pairs.count;
  for (const idx_t end = std::min(count + most, kBatchRows); count < end; ++count) {
    if (may_skip) {
      skip_hopeless_rows(wanted, positions);
    }
    if (positions.size() == 0) {
      break;
    }
    pairs.probe[count] = candidate.probe_row;
    pairs.build[count] = sorted.rows[positions.begin++];
  }
  pairs.count = count;
  candidate.positions = positions;
}

bool IndexMatcher::came_earlier(std::uint32_t probe_row, std::uint32_t build_row) const {
  for (std::size_t branch = 0; branch < branch_; ++branch) {
    const BranchOrder& sorted = table_->residual_index()->branches[branch];
    const Wanted& wanted = branches_[branch].wanted[probe_row];
    const std::uint32_t position = sorted.positions[build_row];
    if (sorted.words[position] >= wanted.least && sorted.words[position] <= wanted.greatest &&
        (sorted.reach.empty() || sorted.reach[0][position] >= wanted.reach)) {
      return true;
    }
  }
  return false;
}

void IndexMatcher::next_pairs(const std::uint8_t* matched, Pairs& pairs) {
  pairs.count = 0;
  if (matched != nullptr) {
    std::erase_if(candidates_, [&](const Candidate& candidate) {
      return matched[candidate.probe_row] != 0 || candidate.positions.size() == 0;
    });
    const idx_t quota = std::min(tries_, kBatchRows / std::max<idx_t>(candidates_.size(), 1));
    tries_ = std::min(2 * tries_, kBatchRows);
    for (Candidate& candidate : candidates_) {
      take_pairs(candidate, quota, pairs);
    }
  }
  while (matched == nullptr && next_ < candidates_.size() && pairs.count < kBatchRows) {
    take_pairs(candidates_[next_], kBatchRows, pairs);
    next_ += candidates_[next_].positions.size() == 0 ? 1 : 0;
  }
  if (branch_ > 0 && shape_.traits().emits_pairs) {
    pairs.keep_if(
        [&](std::uint32_t probe_row, std::uint32_t build_row) { return !came_earlier(probe_row, build_row); });
  }
  if (next_ == candidates_.size() && ++branch_ < branches_.size()) {
    open_branch();
  }
}

}  // namespace merganser
