#include "exec/hold/key_observer.h"

#include <limits>

#include "exec/keys/hash_kernels.h"

namespace merganser {
namespace {

// In a small hold every row is counted. The sampling stride then grows with the rows seen, which keeps the relative
// error level.
constexpr std::uint64_t kRowsPerStrideStep = 4096;
constexpr std::uint64_t kLongestStride = 256;

void add_words(const std::int64_t* words, const std::uint8_t* nulls, idx_t count, adapt::ColumnBounds& bounds) {
  idx_t i = 0;
  for (; i < count && bounds.values; ++i) {
    if (nulls == nullptr || nulls[i] == 0) {
      bounds.add(words[i]);
    }
  }
  if (!bounds.min || !bounds.max) {
    return;
  }
  std::int64_t min = *bounds.min;
  std::int64_t max = *bounds.max;
  for (; i < count; ++i) {
    const std::int64_t word = nulls != nullptr && nulls[i] != 0 ? min : words[i];
    min = std::min(min, word);
    max = std::max(max, word);
  }
  bounds.min = min;
  bounds.max = max;
}

void widen_bounds(const KeyColumn& key, const LogicalType& type, idx_t count, adapt::ColumnBounds& bounds) {
  if (has_ordered_word(type)) {
    add_words(reinterpret_cast<const std::int64_t*>(key.words()), key.nulls(), count, bounds);
  } else if (has_ordered_prefix(type)) {
    Batch<std::int64_t> prefixes;
    for (idx_t i = 0; i < count; ++i) {
      prefixes[i] = prefix_word({key.bytes()[i].GetData(), key.bytes()[i].GetSize()});
    }
    add_words(prefixes.data(), key.nulls(), count, bounds);
  }
}

}  // namespace

KeyObserver::KeyObserver(const HoldSpec& spec, const Types& types, std::uint64_t seed)
    : keys_(spec.keys), types_(types), random_(seed) {
  for (const std::uint32_t column : spec.sketched) {
    sketched_.emplace_back(column, std::make_unique<KeyColumn>(types[column]));
  }
  sketches_.columns.resize(sketched_.size());
  if (spec.observe_bounds) {
    bounds_.emplace().columns.resize(keys_.size());
  }
  if (spec.observe_skew) {
    skew_ = Skew{};
  }
}

void KeyObserver::add_bounds(const KeyBatch& keys, idx_t count) {
  for (std::size_t k = 0; bounds_ && k < keys_.size(); ++k) {
    widen_bounds(keys.key(k), types_[keys_[k].column], count, bounds_->columns[k]);
  }
}

void KeyObserver::add_to_sketches(DataChunk& rows) {
  const idx_t count = rows.size();
  for (std::size_t s = 0; s < sketched_.size(); ++s) {
    auto& [column, values] = sketched_[s];
    adapt::KeySketch& sketch = sketches_.columns[s];
    Batch<std::uint64_t> hashes;
    values->read(rows.data[column], nullptr, count);
    values->hash_into(hashes.data(), true);
    const std::uint8_t* nulls = values->nulls();
    for (idx_t i = 0; i < count; ++i) {
      if (nulls == nullptr || nulls[i] == 0) {
        sketch.add(hashes[i]);
      }
    }
    widen_bounds(*values, types_[column], count, sketch.bounds);
  }
}

void KeyObserver::sample(DataChunk& rows, const std::uint64_t* hashes, const std::uint8_t* unmatchable) {
  if (!skew_) {
    return;
  }
  const idx_t stride = std::clamp<std::uint64_t>(rows_seen_ / kRowsPerStrideStep, 1, kLongestStride);
  rows_seen_ += rows.size();
  for (idx_t start = 0; start < rows.size(); start += stride) {
    const idx_t run = std::min(stride, rows.size() - start);
    random_ += kHashChain;
    const idx_t row = start + slot_of(mix(random_), run);
    if (unmatchable != nullptr && unmatchable[row] != 0) {
      continue;
    }
    skew_->counts.add(hashes[row], run);
    if (skew_->heavy.add(hashes[row], run)) {
      skew_->heavy.set_label(hashes[row], key_text(rows, row));
    }
  }
}

std::string KeyObserver::key_text(DataChunk& rows, idx_t row) const {
  std::string text;
  for (const KeySpec& key : keys_) {
    text += (&key == keys_.data() ? "" : ", ") + rows.GetValue(key.column, row).ToString();
  }
  return keys_.size() > 1 ? "(" + text + ")" : text;
}

void KeyObserver::add_buckets(std::span<const std::uint32_t> bucket_starts) {
  if (!skew_) {
    return;
  }
  for (std::uint32_t b = 0; b < adapt::kBuckets; ++b) {
    skew_->buckets.rows[b] += bucket_starts[b + 1] - bucket_starts[b];
  }
}

void KeyObserver::report(adapt::Summary& summary) {
  if (bounds_) {
    summary.add(std::move(*bounds_));
  }
  if (!sketched_.empty()) {
    summary.add(std::move(sketches_));
  }
  if (!skew_) {
    return;
  }
  summary.add(std::move(skew_->buckets));
  summary.add(std::move(skew_->counts));
  summary.add(std::move(skew_->heavy));
}

}  // namespace merganser
