#include "exec/join/hash_matcher.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>

#include "exec/join/partition_sorter.h"
#include "exec/keys/hash_kernels.h"

namespace merganser {
namespace {

// A range of at least this many build rows gets batches of its own, in which the probe row is a constant.
constexpr std::uint32_t kLongRange = 256;

constexpr std::uint32_t kShortSlot = 4;

constexpr std::uint32_t mask_if(bool condition) { return 0U - static_cast<std::uint32_t>(condition); }

struct Words {
  const std::uint8_t* rows;
  std::size_t stride;

  [[nodiscard]] const std::uint8_t* at(std::uint32_t row) const { return rows + (row * stride); }
  std::uint64_t operator()(std::uint32_t row) const { return load<std::uint64_t>(at(row)); }
};

// Returns the slot's first row that has this hash, or `end` if there is none.
[[gnu::noinline]] std::uint32_t find_word(Words word, std::uint32_t row, std::uint32_t end, std::uint64_t hash) {
  if (end - row > kLongestUnsortedSlot) {
    row = *std::ranges::lower_bound(std::views::iota(row, end), hash, {}, word);
    return row < end && word(row) == hash ? row : end;
  }
  while (row < end && word(row) != hash) {
    ++row;
  }
  return row;
}

std::uint32_t end_of_word(Words word, std::uint32_t row, std::uint32_t end, std::uint64_t hash) {
  if (word(end - 1) == hash) {
    return end;
  }
  if (end - row > kLongestUnsortedSlot) {
    return *std::ranges::upper_bound(std::views::iota(row, end), hash, {}, word);
  }
  while (word(row) == hash) {
    ++row;
  }
  return row;
}

}  // namespace

HashMatcher::HashMatcher(const JoinShape& shape) : shape_(shape), keys_(shape.probe_types, shape.probe_keys) {}

template <class Test>
void HashMatcher::keep_candidates(Test&& keeps) {
  for (idx_t j = 0, count = candidates_; j < count; ++j) {
    ends_[j] &= mask_if(keeps(j));
  }
  close_up(candidates_);
}

void HashMatcher::close_up(idx_t count) {
  candidates_ = keep_nonempty_ranges(rows_.data(), begins_.data(), ends_.data(), count);
}

void HashMatcher::look_up(const JoinTable& table, DataChunk& probe) {
  table_ = &table;
  next_ = 0;
  tries_ = 1;
  keys_.read(probe);
  const idx_t count = probe.size();
  const bool far = table.outgrows_cache();
  const bool dense = table.index() == TableIndex::kDense;
  const std::uint64_t* hashes = dense ? nullptr : keys_.hash();
  if (dense) {
    far ? find_dense_slots<true>(count) : find_dense_slots<false>(count);
  } else {
    far ? find_hashed_slots<true>(hashes, count) : find_hashed_slots<false>(hashes, count);
  }
  // A dense table holds no NULL key, so a NULL finds nothing there even if the join is null-safe.
  if (const std::uint8_t* __restrict nulls = dense ? keys_.key(0).nulls() : keys_.unmatchable()) {
    for (idx_t i = 0; i < count; ++i) {
      ends_[i] &= mask_if(nulls[i] == 0);
    }
  }
  std::iota(rows_.data(), rows_.data() + count, 0U);
  close_up(count);
  if (dense) {
    return;
  }
  if (table.has_unique_words()) {
    far ? narrow_to_word<true, true>(hashes) : narrow_to_word<false, true>(hashes);
  } else {
    far ? narrow_to_word<true, false>(hashes) : narrow_to_word<false, false>(hashes);
  }
  close_up(candidates_);
}

template <bool kPrefetch>
void HashMatcher::find_dense_slots(idx_t count) {
  const std::uint64_t* keys = keys_.key(0).words();
  const std::uint64_t base = table_->key_bounds().value_or(WordRange{}).min;
  const std::uint64_t slot_count = table_->slot_count();
  const std::uint32_t* directory = table_->dense_directory();
  for (idx_t i = 0; i < count; ++i) {
    if (kPrefetch && i + kAhead < count) {
      prefetch(directory + std::min(keys[i + kAhead] - base, slot_count));
    }
    // A key outside the table's range goes to an extra slot after the last. That slot ends at 0, so it is empty.
    const std::uint32_t* entry = directory + std::min(keys[i] - base, slot_count);
    begins_[i] = entry[0];
    ends_[i] = entry[1];
  }
}

template <bool kPrefetch>
void HashMatcher::find_hashed_slots(const std::uint64_t* hashes, idx_t count) {
  slots_and_tags(hashes, count, table_->slot_count(), slots_.data(), tags_.data());
  const DirectoryEntry* directory = table_->hashed_directory();
  const auto fetch = [&](idx_t i) {
    prefetch(directory + slots_[i]);
    prefetch(directory + slots_[i] + 1);
  };
  for (idx_t i = 0; kPrefetch && i < kAhead; ++i) {
    fetch(i);
  }
  for (idx_t i = 0; i < count; ++i) {
    if constexpr (kPrefetch) {
      fetch(i + kAhead);
    }
    const DirectoryEntry* entry = directory + slots_[i];
    begins_[i] = entry[0].end;
    ends_[i] = entry[1].end & mask_if((entry[1].tags & tags_[i]) == tags_[i]);
  }
}

template <bool kPrefetch, bool kUnique>
void HashMatcher::narrow_to_word(const std::uint64_t* hashes) {
  const Words word{.rows = table_->rows(), .stride = table_->layout().stride};
  const idx_t count = candidates_;
  const bool is_wide = word.stride > kWidestNarrowRow;
  const auto fetch = [&](idx_t j) {
    prefetch(word.at(begins_[j]));
    if (is_wide) {
      prefetch(word.at(std::min(begins_[j] + 1, ends_[j] - 1)));
      prefetch(word.at(std::min(begins_[j] + 2, ends_[j] - 1)));
    }
    prefetch(word.at(ends_[j]) - 1);
  };
  for (idx_t j = 0; kPrefetch && j < kAhead; ++j) {
    fetch(j);
  }
  for (idx_t j = 0; j < count; ++j) {
    if constexpr (kPrefetch) {
      fetch(j + kAhead);
    }
    const std::uint64_t hash = hashes[rows_[j]];
    const std::uint32_t begin = begins_[j];
    const std::uint32_t last = ends_[j] - 1;
    // Nearly every slot has at most kShortSlot rows. These four loads do not wait for each other.
    std::uint32_t hits = 0;
    for (std::uint32_t i = 0; i < kShortSlot; ++i) {
      hits |= static_cast<std::uint32_t>(word(std::min(begin + i, last)) == hash) << i;
    }
    std::uint32_t row = begin + std::countr_zero(hits | (1U << kShortSlot));
    if (hits == 0) [[unlikely]] {
      row = row <= last ? find_word(word, row, last + 1, hash) : row;
    }
    begins_[j] = row;
    if constexpr (kUnique) {
      ends_[j] = std::min(row, last) + 1;
    } else if (row <= last) {
      ends_[j] = end_of_word(word, row, last + 1, hash);
    }
  }
}

void HashMatcher::next_pairs(Pairs& pairs) {
  idx_t count = 0;
  if (table_->has_unique_words()) {
    count = next_ = candidates_;
    std::copy_n(rows_.data(), count, pairs.probe.data());
    std::copy_n(begins_.data(), count, pairs.build.data());
  }
  while (next_ < candidates_ && count < kBatchRows) {
    const std::uint32_t row = rows_[next_];
    const std::uint32_t begin = begins_[next_];
    const std::uint32_t length = ends_[next_] - begin;
    if (length >= kLongRange && count > 0) {
      break;
    }
    const std::uint32_t taken = std::min<idx_t>(length, kBatchRows - count);
    // Writing a few pairs too many is cheaper than a loop whose length the processor cannot guess.
    constexpr std::uint32_t kShort = 8;
    if (taken <= kShort && count + kShort <= kBatchRows) {
      for (std::uint32_t i = 0; i < kShort; ++i) {
        pairs.probe[count + i] = row;
      }
      for (std::uint32_t i = 0; i < kShort; ++i) {
        pairs.build[count + i] = begin + i;
      }
    } else {
      std::fill_n(pairs.probe.data() + count, taken, row);
      std::iota(pairs.build.data() + count, pairs.build.data() + count + taken, begin);
    }
    count += taken;
    begins_[next_] += taken;
    next_ += static_cast<idx_t>(taken == length);
    if (length >= kLongRange) {
      break;
    }
  }
  pairs.count = count;
  compare_keys(pairs);
}

void HashMatcher::next_tries(const std::uint8_t* matched, Pairs& pairs) {
  if (table_->has_unique_words()) {
    return next_pairs(pairs);
  }
  keep_candidates([&](idx_t j) { return matched[rows_[j]] == 0; });
  const std::uint32_t quota = std::min<idx_t>(tries_, kBatchRows / std::max<idx_t>(candidates_, 1));
  tries_ = std::min<idx_t>(idx_t{tries_} * 2, kBatchRows);
  idx_t count = 0;
  for (idx_t j = 0; j < candidates_; ++j) {
    for (const std::uint32_t end = std::min(ends_[j], begins_[j] + quota); begins_[j] < end; ++count) {
      pairs.probe[count] = rows_[j];
      pairs.build[count] = begins_[j]++;
    }
  }
  pairs.count = count;
  compare_keys(pairs);
}

void HashMatcher::skip_flagged_keys() {
  if (table_->has_unique_words()) {
    return;
  }
  // A probe row that flags the first build row of its key goes on to flag all the other rows of that key. So if the
  // first row is flagged already, the whole key can be skipped.
  Pairs firsts;
  firsts.count = candidates_;
  std::copy_n(rows_.data(), candidates_, firsts.probe.data());
  std::copy_n(begins_.data(), candidates_, firsts.build.data());
  compare_keys(firsts);
  Batch<std::uint8_t> done{};
  for (idx_t i = 0; i < firsts.count; ++i) {
    done[firsts.probe[i]] = static_cast<std::uint8_t>(table_->is_matched(firsts.build[i]));
    table_->set_matched(firsts.build[i]);
  }
  keep_candidates([&](idx_t j) { return done[rows_[j]] == 0; });
}

void HashMatcher::compare_keys(Pairs& pairs) const {
  const RowLayout& layout = table_->layout();
  for (std::size_t k = 0; layout.compares_keys && k < layout.keys.size(); ++k) {
    compare_key(layout.keys[k], keys_.key(k), shape_.probe_keys[k].null_safe, pairs);
  }
}

void HashMatcher::compare_key(const RowField& field, const KeyColumn& key, bool null_safe, Pairs& pairs) const {
  const Words rows{.rows = table_->rows(), .stride = table_->layout().stride};
  const std::uint8_t* nulls = key.nulls();
  if (null_safe && (nulls != nullptr || field.null_offset)) {
    pairs.keep_if([&](std::uint32_t p, std::uint32_t b) {
      return (nulls != nullptr ? nulls[p] : 0) == (field.null_offset ? rows.at(b)[*field.null_offset] : 0);
    });
  }
  if (field.width == 0) {
    return;
  }
  const std::uint64_t* words = key.words();
  const Words stored{.rows = rows.rows + field.offset, .stride = rows.stride};
  if (key.form() == KeyForm::kWord) {
    pairs.keep_if([&](std::uint32_t p, std::uint32_t b) { return words[p] == stored(b); });
  } else if (key.form() == KeyForm::kTwoWords) {
    pairs.keep_if([&, low = key.low_words()](std::uint32_t p, std::uint32_t b) {
      const auto value = load<Bits128>(stored.at(b));
      return (value.high == words[p]) & (value.low == low[p]);
    });
  } else {
    const idx_t count = table_->outgrows_cache() ? pairs.count : 0;
    pairs.keep_if([&, ahead = kAhead, strings = key.bytes()](std::uint32_t p, std::uint32_t b) mutable {
      if (ahead < count) {
        const auto next = load<string_t>(stored.at(pairs.build[ahead++]));
        if (!next.IsInlined()) {
          prefetch(next.GetPointer());
          prefetch(next.GetPointer() + (next.GetSize() / 2));
          prefetch(next.GetPointer() + next.GetSize() - 1);
        }
      }
      return same_bytes(strings[p], load<string_t>(stored.at(b)));
    });
  }
}

}  // namespace merganser
