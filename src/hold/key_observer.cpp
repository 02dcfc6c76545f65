#include "hold/key_observer.h"

#include <limits>

#include "keys/hash_kernels.h"

namespace merganser {
namespace {

// Small holds are counted whole. The stride then grows with the rows seen, which keeps the relative error level.
constexpr std::uint64_t kRowsPerStrideStep = 4096;
constexpr std::uint64_t kLongestStride = 256;

void add_words(const KeyColumn& key, idx_t count, adapt::ColumnBounds& bounds) {
  const auto* words = reinterpret_cast<const std::int64_t*>(key.words());
  const std::uint8_t* nulls = key.nulls();
  idx_t i = 0;
  for (; i < count && bounds.values; ++i) {
    if (nulls == nullptr || nulls[i] == 0) bounds.add(words[i]);
  }
  if (!bounds.min || !bounds.max) return;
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

}  // namespace

KeyObserver::KeyObserver(const HoldSpec& spec, const Types& types, std::uint64_t seed)
    : keys_(spec.keys), random_(seed) {
  for (const KeySpec& key : keys_) ordered_.push_back(has_ordered_word(types[key.column]));
  if (spec.observe_bounds) bounds_.emplace().columns.resize(keys_.size());
  if (spec.observe_skew) skew_ = Skew{};
}

void KeyObserver::add_bounds(const KeyBatch& keys, idx_t count) {
  for (std::size_t k = 0; bounds_ && k < keys_.size(); ++k) {
    if (ordered_[k]) add_words(keys.key(k), count, bounds_->columns[k]);
  }
}

void KeyObserver::sample(DataChunk& rows, const std::uint64_t* hashes, const std::uint8_t* unmatchable) {
  if (!skew_) return;
  const idx_t stride = std::clamp<std::uint64_t>(rows_seen_ / kRowsPerStrideStep, 1, kLongestStride);
  rows_seen_ += rows.size();
  for (idx_t start = 0; start < rows.size(); start += stride) {
    const idx_t run = std::min(stride, rows.size() - start);
    random_ += kHashChain;
    const idx_t row = start + slot_of(mix(random_), run);
    if (unmatchable != nullptr && unmatchable[row] != 0) continue;
    skew_->counts.add(hashes[row], run);
    if (skew_->heavy.add(hashes[row], run)) skew_->heavy.set_label(hashes[row], key_text(rows, row));
  }
}

std::string KeyObserver::key_text(DataChunk& rows, idx_t row) const {
  std::string text;
  for (const KeySpec& key : keys_)
    text += (&key == keys_.data() ? "" : ", ") + rows.GetValue(key.column, row).ToString();
  return keys_.size() > 1 ? "(" + text + ")" : text;
}

void KeyObserver::add_buckets(std::span<const std::uint32_t> bucket_starts) {
  if (!skew_) return;
  for (std::uint32_t b = 0; b < adapt::kBuckets; ++b) skew_->buckets.rows[b] += bucket_starts[b + 1] - bucket_starts[b];
}

void KeyObserver::report(adapt::Summary& summary) {
  if (bounds_) summary.add(std::move(*bounds_));
  if (!skew_) return;
  summary.add(std::move(skew_->buckets));
  summary.add(std::move(skew_->counts));
  summary.add(std::move(skew_->heavy));
}

}  // namespace merganser
