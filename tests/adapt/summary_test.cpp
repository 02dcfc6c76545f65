#include "adapt/summary.h"

#include <gmock/gmock.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <random>

#include "adapt/pictures.h"
#include "adapt/summary_collector.h"

namespace merganser::adapt {
namespace {

using ::testing::ElementsAre;
using ::testing::Optional;
using Receipt = SummaryCollector::Receipt;
using Weights = std::map<std::uint64_t, std::uint64_t>;

Summary counted(std::uint32_t segment, std::uint64_t rows, std::uint64_t query = 7, std::uint32_t stage = 2) {
  Summary summary{.query = query, .stage = stage, .segment = segment};
  summary.add(Sizes{.rows = rows});
  return summary;
}

// Keys are Zipf-like, from even to very skewed, and sometimes sorted.
Summary random_summary(std::mt19937_64& random, Weights& truth, std::uint64_t most_samples = 20'000) {
  const double skew = std::uniform_real_distribution(0.2, 3.0)(random);
  std::vector<std::uint64_t> keys(random() % most_samples);
  for (auto& key : keys) {
    key = static_cast<std::uint64_t>(std::pow(1e6, std::pow(std::uniform_real_distribution()(random), skew)));
  }
  if (random() % 2 == 0) {
    std::ranges::sort(keys, std::greater{});
  }
  SpaceSaving list;
  CountMin counts;
  BucketRows buckets;
  KeyBounds bounds{.columns{2}};
  BloomFilters bloom{.words = {std::vector<std::uint64_t>(16)}};
  for (const std::uint64_t key : keys) {
    const std::uint64_t hash = hash_of(key);
    const std::uint64_t weight = 1 + (random() % 64);
    truth[hash] += weight;
    if (list.add(hash, weight)) {
      list.set_label(hash, std::to_string(hash));
    }
    counts.add(hash, weight);
    ++buckets.rows[bucket_of(hash)];
    bounds.columns[0].add(static_cast<std::int64_t>(hash));
    bounds.columns[1].add(static_cast<std::int64_t>(key % 20));
  }
  bloom.words[0][random() % 16] = random();
  Summary summary = counted(0, keys.size());
  summary.add(list);
  summary.add(counts);
  summary.add(buckets);
  summary.add(bounds);
  summary.add(bloom);
  return decode_summary(encode(summary));
}

Summary fold_as_random_tree(std::vector<Summary> parts, std::mt19937_64& random) {
  while (parts.size() > 1) {
    std::ranges::shuffle(parts, random);
    parts.front().fold(parts.back());
    parts.pop_back();
  }
  return parts.front();
}

void expect_within_bounds(const SpaceSaving& list, const Weights& truth) {
  ASSERT_LE(list.floor(), 2 * list.total() / SpaceSaving::kCapacity);
  ASSERT_LT(list.entries().size(), 2 * SpaceSaving::kCapacity);
  for (const auto& [hash, weight] : truth) {
    const auto* entry = list.find(hash);
    ASSERT_LE(weight, entry != nullptr ? entry->most() : list.floor());
    if (entry == nullptr) {
      continue;
    }
    ASSERT_GE(weight, entry->seen);
    ASSERT_LE(entry->missed, list.floor());
    if (entry->label != 0 || weight > list.total() / 100) {
      ASSERT_EQ(list.label(*entry), std::to_string(hash));
    }
  }
}

void expect_within_bounds(const CountMin& counts, const Weights& truth) {
  const double bound = std::numbers::e * static_cast<double>(counts.total()) / CountMin::kWidth;
  double beyond = 0;
  for (const auto& [hash, weight] : truth) {
    ASSERT_GE(counts.estimate(hash), weight);
    if (static_cast<double>(counts.estimate(hash) - weight) > bound) {
      ++beyond;
    }
  }
  EXPECT_LE(beyond, std::exp(-1.0 * CountMin::kDepth) * static_cast<double>(truth.size()));
}

template <class... Exact>
void expect_same(const Summary& one, const Summary& other) {
  EXPECT_TRUE(((*one.find<Exact>() == *other.find<Exact>()) && ...));
}

TEST(Summary, AnyOrderOfFoldingKeepsExactPayloadsAndErrorBounds) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    Weights truth;
    std::vector<Summary> parts(1 + (seed * 2));
    for (Summary& part : parts) {
      part = random_summary(random, truth);
    }
    const Summary one = fold_as_random_tree(parts, random);
    const Summary other = fold_as_random_tree(parts, random);
    expect_same<Sizes, KeyBounds, BloomFilters, BucketRows, CountMin>(one, other);
    expect_within_bounds(*one.find<SpaceSaving>(), truth);
    expect_within_bounds(*other.find<SpaceSaving>(), truth);
    expect_within_bounds(*one.find<CountMin>(), truth);
  }
}

TEST(SpaceSaving, KeepsItsBoundsWhenFoldsOverflowIt) {
  Weights truth;
  SpaceSaving folded;
  for (std::uint64_t part = 0; part < 8; ++part) {
    SpaceSaving list;
    for (std::uint64_t key = part * 1000; key < (part * 1000) + 3000; ++key) {
      list.add(hash_of(key), 1 + (key % 50));
      truth[hash_of(key)] += 1 + (key % 50);
    }
    folded.fold(list);
  }
  EXPECT_GT(folded.floor(), 0);
  expect_within_bounds(folded, truth);
}

TEST(SpaceSaving, IsAlmostEmptyOnTheWireForEvenKeys) {
  SpaceSaving list;
  for (std::uint64_t key = 0; key < 80'000; ++key) {
    list.add(hash_of(key), 64);
  }
  Summary summary;
  summary.add(list);
  EXPECT_LT(encode(summary).size(), 200);
}

TEST(SpaceSaving, CutsALabelBetweenCharacters) {
  SpaceSaving list;
  list.add(1, 1);
  list.set_label(1, std::string(63, 'a') + "\xC3\xA9");
  EXPECT_EQ(list.label(*list.find(1)), std::string(63, 'a'));
}

TEST(KeyBounds, ListsUpTo32ValuesAndThenOnlyTheRange) {
  ColumnBounds low;
  ColumnBounds high;
  for (std::int64_t value = 0; value < 32; ++value) {
    low.add(-value);
  }
  low.fold(high);
  EXPECT_THAT(low.values, Optional(::testing::SizeIs(32)));
  high.add(9);
  high.add(5);
  high.add(9);
  EXPECT_THAT(high.values, Optional(ElementsAre(5, 9)));
  high.fold(low);
  EXPECT_EQ(high.values, std::nullopt);
  EXPECT_EQ(high.min, -31);
  EXPECT_EQ(high.max, 9);
}

TEST(Summary, RefusesEveryFlippedBitAndEveryPrefix) {
  const Bytes bytes = encode(counted(1, 10));
  for (std::size_t bit = 0; bit < bytes.size() * 8; ++bit) {
    Bytes damaged = bytes;
    damaged[bit / 8] ^= static_cast<std::uint8_t>(1U << (bit % 8));
    EXPECT_THROW((void)decode_summary(damaged), DecodeError);
    EXPECT_THROW((void)decode_summary(ByteSpan(bytes).first(bit / 8)), DecodeError);
  }
}

Bytes with_fresh_checksum(Bytes bytes) {
  const std::uint64_t sum = XXH3_64bits(bytes.data(), bytes.size() - 8);
  std::memcpy(&bytes[bytes.size() - 8], &sum, 8);
  return bytes;
}

TEST(Summary, ChecksLengthsEvenUnderAGoodChecksum) {
  std::mt19937_64 random(1);
  Weights truth;
  const Summary whole = random_summary(random, truth, 100);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    Bytes bytes = encode(whole);
    bytes[random() % bytes.size()] = static_cast<std::uint8_t>(random());
    try {
      decode_summary(with_fresh_checksum(bytes)).fold(whole);
    } catch (const DecodeError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(Summary, SkipsAPayloadOfAnotherVersion) {
  Summary summary = counted(0, 5);
  summary.add(KeyBounds{});
  Bytes bytes = encode(summary);
  constexpr std::size_t kFirstVersionAt = 2 + 8 + 4 + 4 + 8 + 2;
  ++bytes[kFirstVersionAt];
  const Summary read = decode_summary(with_fresh_checksum(bytes));
  EXPECT_EQ(read.find<Sizes>(), nullptr);
  EXPECT_NE(read.find<KeyBounds>(), nullptr);
}

TEST(SummaryCollector, YieldsTheFoldOnlyOnceEverySegmentHasContributed) {
  SummaryCollector collector(7, 2, 2);
  EXPECT_EQ(collector.accept(encode(counted(1, 10))), Receipt::kAccepted);
  EXPECT_EQ(collector.accept(encode(counted(1, 10))), Receipt::kDuplicate);
  EXPECT_EQ(collector.accept(encode(counted(0, 99, 6))), Receipt::kStale);
  EXPECT_EQ(collector.accept(encode(counted(0, 99, 7, 1))), Receipt::kStale);
  EXPECT_EQ(collector.accept(encode(counted(2, 99))), Receipt::kDamaged);
  EXPECT_EQ(collector.accept(Bytes(3, 0)), Receipt::kDamaged);
  EXPECT_FALSE(collector.take());

  EXPECT_EQ(collector.accept(encode(counted(0, 5))), Receipt::kAccepted);
  const FoldedSummary picture = collector.take().value();
  EXPECT_EQ(picture.total.find<Sizes>()->rows, 15);
  EXPECT_EQ(picture.segments[0].find<Sizes>()->rows, 5);
  EXPECT_FALSE(collector.take());
}

TEST(SummaryCollector, NeverYieldsPartOfAFilter) {
  const auto fold_with = [](const std::optional<BloomFilters>& second) {
    SummaryCollector collector(7, 2, 2);
    Summary with = counted(0, 1);
    with.add(BloomFilters{.words = {{1, 2}}});
    Summary other = counted(1, 1);
    if (second) {
      other.add(*second);
    }
    collector.accept(encode(with));
    collector.accept(encode(other));
    return collector.take();
  };
  EXPECT_THAT(fold_with(BloomFilters{.words = {{4, 2}}}).value().total.find<BloomFilters>()->words[0],
              ElementsAre(5, 2));
  EXPECT_EQ(fold_with(std::nullopt).value().total.find<BloomFilters>(), nullptr);
  EXPECT_FALSE(fold_with(BloomFilters{.words = {{4}}}));
}

}  // namespace
}  // namespace merganser::adapt
