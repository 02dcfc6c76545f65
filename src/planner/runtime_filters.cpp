#include "planner/runtime_filters.h"
#include "exec/keys/key_batch.h"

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

bool bits_may_pay(const FilterSource& source) {
  const double least_rows =
      static_cast<double>(source.key_count) * (source.is_whole_table ? kProbeRowsPerWholeTableKey : 0.25);
  return source.key_count <= kFewKeys || source.rows_to_filter >= least_rows;
}

FilterRequest plan_filter(const FilterSource& source, const LogicalType& type, std::uint64_t most_words) {
  FilterRequest request{.column = source.key.column};
  KeyFilterSpec& filter = request.filter;
  filter.keeps_nulls = source.key.null_safe;
  if (const adapt::ColumnBounds& seen = source.bounds; seen.min && seen.max) {
    (has_ordered_word(type) ? filter.bounds : filter.prefix_bounds) = WordRange{.min = *seen.min, .max = *seen.max};
    if (seen.values) {
      filter.in_list = *seen.values;
    }
  }
  if (!bits_may_pay(source)) {
    return request;
  }
  const std::uint64_t keys = source.key_count;
  const std::uint64_t bitmap_bits = std::min(std::max(kSmallBitmapBits, keys * kBitmapBitsPerKey), most_words * 64);
  if (filter.bounds && filter.bounds->span() < bitmap_bits) {
    filter.bits = FilterBits::kBitmap;
    request.word_count = (filter.bounds->span() / 64) + 1;
  } else if (keys <= most_words * kMostKeysPerBloomWord) {
    filter.bits = FilterBits::kBloom;
    request.word_count = std::min(std::max(keys / kKeysPerBloomWord, kFewestBloomWords), most_words);
  }
  return request;
}

}  // namespace

std::vector<std::shared_ptr<const KeyFilterSpec>> make_filters(Stages& stages, const StageOutput& held,
                                                               std::span<const FilterSource> sources) {
  std::vector<std::shared_ptr<const KeyFilterSpec>> filters(sources.size());
  // A filter is in memory a few times over while it travels, and is not counted against the limit.
  const std::uint64_t most_words =
      std::clamp<std::uint64_t>(stages.cluster().table_memory / 256, kFewestBloomWords, kMostWords);
  std::vector<FilterRequest> planned;
  std::vector<FilterRequest> to_fill;
  for (const FilterSource& source : sources) {
    planned.push_back(plan_filter(source, held.types[source.key.column], most_words));
    if (planned.back().word_count > 0) {
      to_fill.push_back(planned.back());
    }
  }
  auto words = to_fill.empty() ? std::vector<std::vector<std::uint64_t>>() : stages.fill_filters(held, to_fill);
  if (!words || words->size() != to_fill.size()) {
    return filters;
  }

  auto next_words = words->begin();
  for (std::size_t f = 0; f < filters.size(); ++f) {
    KeyFilterSpec& filter = planned[f].filter;
    if (planned[f].word_count > 0) {
      filter.words = std::move(*next_words++);
    }
    if (filter.bounds || !filter.words.empty()) {
      filters[f] = std::make_shared<const KeyFilterSpec>(std::move(filter));
    }
  }
  return filters;
}

std::shared_ptr<const KeyFilterSpec> filter_of_values(Stages& stages, Fragment values, bool keeps_nulls,
                                                      double rows_to_filter, const std::string& purpose) {
  const StageOutputPtr held = stages.hold(std::move(values), {.sketched = {0}}, purpose, Summarise::kYes);
  const auto* sketches = held->summary ? held->summary->total.find<adapt::KeySketches>() : nullptr;
  if (sketches == nullptr) {
    return nullptr;
  }
  const adapt::KeySketch& sketch = sketches->columns.at(0);
  const std::array sources{FilterSource{.key = {.null_safe = keeps_nulls},
                                        .bounds = sketch.bounds,
                                        .key_count = static_cast<std::uint64_t>(sketch.distinct()),
                                        .is_whole_table = false,
                                        .rows_to_filter = rows_to_filter}};
  return make_filters(stages, *held, sources)[0];
}

}  // namespace merganser
