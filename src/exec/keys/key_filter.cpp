#include "exec/keys/key_filter.h"

#include <algorithm>

namespace merganser {
namespace {

constexpr std::uint64_t kWindowRows = 4 * kBatchRows;
constexpr double kUselessPassRate = 0.7;
constexpr std::uint32_t kFirstRest = 16;
constexpr std::uint32_t kLongestRest = 256;

struct FilterBitsToSet {
  Batch<std::uint32_t> words;
  Batch<std::uint64_t> bits;
  idx_t count = 0;
};

// Keys often come in order, so neighbours in one word are set together.
void find_bitmap_bits(KeyColumn& keys, idx_t count, WordRange bounds, FilterBitsToSet& found) {
  const std::uint8_t* nulls = keys.nulls();
  const std::uint64_t* values = keys.words();
  std::uint64_t word = UINT64_MAX;
  std::uint64_t bits = 0;
  idx_t size = 0;
  for (idx_t i = 0; i < count; ++i) {
    if (nulls != nullptr && nulls[i] != 0) {
      continue;
    }
    const std::uint64_t offset = values[i] - bounds.min;
    if (offset > bounds.span()) {
      throw duckdb::InternalException("A key lies outside its hold's bounds");
    }
    const bool is_new_word = std::exchange(word, offset / 64) != offset / 64;
    size += is_new_word ? 1 : 0;
    bits = (is_new_word ? 0 : bits) | (std::uint64_t{1} << (offset % 64));
    found.words[size - 1] = word;
    found.bits[size - 1] = bits;
  }
  found.count = size;
}

void find_bloom_bits(KeyColumn& keys, idx_t count, std::uint32_t word_count, FilterBitsToSet& found) {
  keys.hash_into(found.bits.data(), true);
  for (idx_t i = 0; i < count; ++i) {
    found.words[i] = slot_of(found.bits[i], word_count);
    found.bits[i] = bloom_bits_of(found.bits[i]);
  }
  found.count = count;
}

}  // namespace

void add_to_filter(KeyColumn& keys, idx_t count, KeyFilterSpec& filter, bool is_shared) {
  constexpr idx_t kWordsAhead = 16;
  FilterBitsToSet found;
  if (filter.bits == FilterBits::kBitmap && filter.bounds) {
    find_bitmap_bits(keys, count, *filter.bounds, found);
  } else {
    find_bloom_bits(keys, count, static_cast<std::uint32_t>(filter.words.size()), found);
  }
  std::uint64_t* words = filter.words.data();
  if (!is_shared) {
    for (idx_t i = 0; i < found.count; ++i) {
      words[found.words[i]] |= found.bits[i];
    }
    return;
  }
  for (idx_t i = 0; i < found.count; ++i) {
    // An atomic write waits for its cache line, so the line is asked for early.
    if (i + kWordsAhead < found.count) {
      __builtin_prefetch(words + found.words[i + kWordsAhead], 1);
    }
    const std::atomic_ref word(words[found.words[i]]);
    const std::uint64_t bits = found.bits[i];
    if ((word.load(std::memory_order_relaxed) & bits) != bits) {
      word.fetch_or(bits, std::memory_order_relaxed);
    }
  }
}

bool KeyFilter::rejects_all(WordRange keys, bool may_hold_null) const {
  const std::optional<WordRange>& bounds = spec_->bounds ? spec_->bounds : spec_->prefix_bounds;
  if (!bounds || (may_hold_null && spec_->keeps_nulls)) {
    return false;
  }
  const auto first = std::ranges::lower_bound(spec_->in_list, keys.min);
  return keys.max < bounds->min || keys.min > bounds->max ||
         (!spec_->in_list.empty() && (first == spec_->in_list.end() || *first > keys.max));
}

bool KeyFilter::removes_row_group(std::optional<WordRange> keys, bool may_hold_null) {
  ++row_groups_;
  const bool removes = keys && rejects_all(*keys, may_hold_null);
  if (removes) {
    ++row_groups_removed_;
  }
  return removes;
}

bool KeyFilter::removes_file(const duckdb::Value& key, std::uint64_t rows) {
  Vector column(key);
  std::uint8_t passes = 0;
  std::make_unique<KeyFilterCursor>(*this, key.type())->judge(column, 1, &passes);
  rows_tested_ += rows;
  if (passes == 0) {
    rows_removed_ += rows;
  }
  return passes == 0;
}

FilterCounts KeyFilter::counts() const {
  return {.rows_tested = rows_tested_,
          .rows_removed = rows_removed_,
          .row_groups = row_groups_,
          .row_groups_removed = row_groups_removed_,
          .switched_off = rows_untested_ > rows_tested_};
}

// NOLINTNEXTLINE(*-member-init): the buffers are written before they are read
KeyFilterCursor::KeyFilterCursor(KeyFilter& filter, const LogicalType& type)
    : filter_(filter), keys_(type), next_rest_(kFirstRest) {}

bool KeyFilterCursor::wants(idx_t count) {
  if (rest_batches_ == 0) {
    return true;
  }
  --rest_batches_;
  filter_.rows_untested_.fetch_add(count, std::memory_order_relaxed);
  return false;
}

idx_t KeyFilterCursor::select(Vector& column, const std::uint32_t* rows, idx_t count, std::uint32_t* kept) {
  keys_.read(column, rows, count);
  const idx_t passed = test(count);
  if (rows != nullptr) {
    for (idx_t i = 0; i < passed; ++i) {
      kept[i] = rows[passed_[i]];
    }
  } else {
    std::copy_n(passed_.data(), passed, kept);
  }
  record(count, passed);
  return passed;
}

void KeyFilterCursor::judge(Vector& entries, idx_t count, std::uint8_t* passes) {
  for (idx_t first = 0; first < count; first += kBatchRows) {
    const idx_t end = std::min(first + kBatchRows, count);
    Vector batch(entries, first, end);
    keys_.read(batch, nullptr, end - first);
    for (idx_t i = 0, passed = test(end - first); i < passed; ++i) {
      passes[first + passed_[i]] = 1;
    }
  }
}

idx_t KeyFilterCursor::test(idx_t count) {
  const idx_t passed = test_words(count);
  return keys_.nulls() != nullptr ? settle_nulls(count, passed) : passed;
}

idx_t KeyFilterCursor::test_words(idx_t count) {
  const KeyFilterSpec& spec = filter_.spec();
  if (spec.bits != FilterBits::kBloom && spec.bounds) {
    const std::uint64_t* bitmap = spec.bits == FilterBits::kBitmap ? spec.words.data() : nullptr;
    return select_in_range(keys_.words(), count, spec.bounds->min, spec.bounds->span(), bitmap, passed_.data());
  }
  keys_.hash_into(hashes_.data(), true);
  return select_in_bloom(hashes_.data(), count, spec.words.data(), spec.words.size(), passed_.data());
}

idx_t KeyFilterCursor::settle_nulls(idx_t count, idx_t passed) {
  const std::uint8_t* nulls = keys_.nulls();
  idx_t kept = 0;
  if (filter_.spec().keeps_nulls) {
    Batch<std::uint8_t> keeps;
    std::copy_n(nulls, count, keeps.data());
    for (idx_t i = 0; i < passed; ++i) {
      keeps[passed_[i]] = 1;
    }
    for (idx_t i = 0; i < count; ++i) {
      passed_[kept] = i;
      kept += keeps[i];
    }
    return kept;
  }
  for (idx_t i = 0; i < passed; ++i) {
    const std::uint32_t row = passed_[i];
    passed_[kept] = row;
    kept += nulls[row] ^ 1U;
  }
  return kept;
}

void KeyFilterCursor::record(idx_t tested, idx_t kept) {
  filter_.rows_tested_.fetch_add(tested, std::memory_order_relaxed);
  filter_.rows_removed_.fetch_add(tested - kept, std::memory_order_relaxed);
  window_tested_ += tested;
  window_kept_ += kept;
  if (window_tested_ < kWindowRows) {
    return;
  }
  pass_rate_ = static_cast<double>(window_kept_) / static_cast<double>(window_tested_);
  window_tested_ = window_kept_ = 0;
  const bool useless = pass_rate_ > kUselessPassRate;
  rest_batches_ = useless ? next_rest_ : 0;
  next_rest_ = useless ? std::min(next_rest_ * 2, kLongestRest) : kFirstRest;
}

}  // namespace merganser
