#include "coordinator/runtime_filters.h"

namespace merganser {
namespace {

// 16 bits a key let about 0.5% of other keys through. With fewer than 4, most would pass.
constexpr std::uint64_t kKeysPerBloomWord = 4;
constexpr std::uint64_t kMostKeysPerBloomWord = 16;
constexpr std::uint64_t kFewestBloomWords = 64;
constexpr std::uint64_t kMostWords = std::uint64_t{8} << 20;
// A bitmap needs no hashing and is exact, so it may be this large, or take this many bits a key.
constexpr std::uint64_t kSmallBitmapBits = std::uint64_t{1} << 21;
constexpr std::uint64_t kBitmapBitsPerKey = 128;
// Bits for this few keys cost next to nothing.
constexpr std::uint64_t kFewKeys = std::uint64_t{1} << 16;
constexpr double kProbeRowsPerWholeTableKey = 32;

bool bits_may_pay(std::uint64_t keys, const FilterProspects& prospects) {
  const double least_probe_rows =
      static_cast<double>(keys) * (prospects.build_is_whole_table ? kProbeRowsPerWholeTableKey : 0.25);
  return keys <= kFewKeys || prospects.estimated_probe_rows >= least_probe_rows;
}

FilterRequest plan_filter(const Held& build, std::size_t key, const adapt::ColumnBounds& seen, bool wants_bits,
                          std::uint64_t most_words) {
  FilterRequest request{.column = build.spec.keys[key].column};
  KeyFilterSpec& filter = request.filter;
  filter.keeps_nulls = build.spec.keys[key].null_safe;
  if (seen.min && seen.max) {
    filter.bounds = WordRange{.min = *seen.min, .max = *seen.max};
    if (seen.values) filter.in_list = *seen.values;
  }
  if (!wants_bits) return request;
  const std::uint64_t bitmap_bits =
      std::min(std::max(kSmallBitmapBits, build.rows * kBitmapBitsPerKey), most_words * 64);
  if (filter.bounds && filter.bounds->span() < bitmap_bits) {
    filter.bits = FilterBits::kBitmap;
    request.word_count = (filter.bounds->span() / 64) + 1;
  } else if (build.rows <= most_words * kMostKeysPerBloomWord) {
    filter.bits = FilterBits::kBloom;
    request.word_count = std::min(std::max(build.rows / kKeysPerBloomWord, kFewestBloomWords), most_words);
  }
  return request;
}

}  // namespace

std::vector<std::shared_ptr<const KeyFilterSpec>> make_filters(StageRunner& runner, const Held& build,
                                                               const FilterProspects& prospects) {
  std::vector<std::shared_ptr<const KeyFilterSpec>> filters(build.spec.keys.size());
  const auto* bounds = build.picture ? build.picture->total.find<adapt::KeyBounds>() : nullptr;
  if (bounds == nullptr) return filters;

  // A filter is in memory a few times over while it travels, and is not counted against the limit.
  const std::uint64_t most_words =
      std::clamp<std::uint64_t>(runner.cluster().table_memory / 256, kFewestBloomWords, kMostWords);
  std::vector<FilterRequest> planned;
  std::vector<FilterRequest> to_fill;
  for (std::size_t key = 0; key < filters.size(); ++key) {
    const bool wants_bits = prospects.usable[key] && bits_may_pay(build.rows, prospects);
    planned.push_back(plan_filter(build, key, bounds->columns.at(key), wants_bits, most_words));
    if (planned.back().word_count > 0) to_fill.push_back(planned.back());
  }
  auto words = to_fill.empty() ? std::vector<std::vector<std::uint64_t>>() : runner.fill_filters(build, to_fill);
  if (!words || words->size() != to_fill.size()) return filters;

  auto next_words = words->begin();
  for (std::size_t key = 0; key < filters.size(); ++key) {
    KeyFilterSpec& filter = planned[key].filter;
    if (planned[key].word_count > 0) filter.words = std::move(*next_words++);
    if (prospects.usable[key] && (filter.bounds || !filter.words.empty())) {
      filters[key] = std::make_shared<const KeyFilterSpec>(std::move(filter));
    }
  }
  return filters;
}

}  // namespace merganser
