#include <gmock/gmock.h>
#include <xxhash.h>

#include <bit>
#include <cmath>
#include <random>

#include "exec/keys/key_filter.h"
#include "support/instruction_sets.h"

namespace merganser {
namespace {

using duckdb::Value;
using Words = std::vector<std::uint64_t>;
using Positions = std::vector<std::uint32_t>;

// Written from docs/correctness.md, with none of the engine's constants.
std::uint64_t documented_hash(const Words& words) {
  std::uint64_t h = 0;
  for (const std::uint64_t word : words) {
    h = (h * 0x9E3779B97F4A7C15) + word;
    h ^= h >> 30;
    h *= 0xBF58476D1CE4E5B9;
    h ^= h >> 27;
    h *= 0x94D049BB133111EB;
    h ^= h >> 31;
  }
  return h;
}

std::uint64_t engine_hash(const std::vector<Value>& key) {
  Types types;
  std::vector<KeySpec> specs;
  for (const Value& value : key) {
    specs.push_back({.column = static_cast<std::uint32_t>(types.size()), .null_safe = true});
    types.push_back(value.type());
  }
  DataChunk row;
  row.Initialize(duckdb::Allocator::DefaultAllocator(), types);
  for (idx_t c = 0; c < key.size(); ++c) {
    row.SetValue(c, 0, key[c]);
  }
  row.SetCardinality(1);
  KeyBatch batch(types, specs);
  batch.read(row);
  return batch.hash()[0];
}

Words random_words(std::size_t count, std::uint64_t modulus) {
  std::mt19937_64 random(count);
  Words words(count);
  for (std::uint64_t& word : words) {
    word = random() % modulus;
  }
  return words;
}

TEST(Hash, IsTheDocumentedOne) {
  constexpr std::uint64_t kNull = 0x6E756C6C6E756C6C;
  const std::string text = "longer than an inlined string";
  const std::vector<std::pair<std::vector<Value>, Words>> keys{
      {{Value::TINYINT(-7)}, {0xFFFFFFFFFFFFFFF9}},
      {{Value::BIGINT(-7)}, {0xFFFFFFFFFFFFFFF9}},
      {{Value::UINTEGER(0xFFFFFFFF)}, {0xFFFFFFFF}},
      {{Value::DATE(1970, 1, 11)}, {10}},
      {{Value::DECIMAL(std::int32_t{1250}, 9, 2)}, {1250}},
      {{Value::FLOAT(1.5F)}, {std::bit_cast<std::uint64_t>(1.5)}},
      {{Value::DOUBLE(-0.0)}, {0}},
      {{Value::HUGEINT(duckdb::hugeint_t(3, 4))}, {3, 4}},
      {{Value::INTERVAL(1, 31, (25 * 3'600'000'000) + 5)}, {(2 * 64) + 2, 3'600'000'005}},
      {{Value("")}, {XXH3_64bits("", 0)}},
      {{Value(text), Value(LogicalType::INTEGER), Value::INTEGER(9)},
       {XXH3_64bits(text.data(), text.size()), kNull, 9}},
      {{Value(LogicalType::VARCHAR)}, {kNull}},
      {{Value(LogicalType::HUGEINT)}, {kNull}}};
  for (const auto& [key, words] : keys) {
    EXPECT_EQ(engine_hash(key), documented_hash(words)) << key[0].type().ToString() << " " << key[0].ToString();
  }
  EXPECT_EQ(engine_hash({Value::DOUBLE(std::nan("1"))}), engine_hash({Value::DOUBLE(-std::nan("2"))}));
}

// Stored tables depend on these. Another value needs another hash version.
TEST(Hash, KeepsItsValues) {
  EXPECT_EQ(engine_hash({Value::BIGINT(1)}), 0x5692161D100B05E5U);
  EXPECT_EQ(engine_hash({Value::BIGINT(1), Value::BIGINT(2)}), 0x17FF78880F78D610U);
  EXPECT_EQ(engine_hash({Value("")}), 0x45A7DA599A3A55B0U);
}

class HashKernels : public testing::EachInstructionSet {
 protected:
  static constexpr std::size_t kCount = 1003;  // leaves a tail at every width
};

TEST_P(HashKernels, HashesAsTheScalarCodeDoes) {
  const Words words = random_words(kCount, UINT64_MAX);
  Words hashes(kCount);
  Positions slots(kCount);
  Positions tags(kCount);
  start_hashes(words.data(), kCount, hashes.data());
  extend_hashes(words.data(), kCount, hashes.data());
  slots_and_tags(hashes.data(), kCount, 1'000'003, slots.data(), tags.data());
  for (std::size_t i = 0; i < kCount; ++i) {
    ASSERT_EQ(hashes[i], documented_hash({words[i], words[i]})) << i;
    ASSERT_EQ(slots[i], slot_of(hashes[i], 1'000'003)) << i;
    ASSERT_EQ(tags[i], tag_of(hashes[i])) << i;
  }
}

TEST_P(HashKernels, SelectsAsTheScalarCodeDoes) {
  const Words bits = random_words(7, UINT64_MAX);
  const Words hashes = random_words(kCount, UINT64_MAX);
  const Words keys = random_words(kCount, 600);
  Positions in_bloom;
  Positions in_bitmap;
  for (std::uint32_t i = 0; i < kCount; ++i) {
    if ((bloom_bits_of(hashes[i]) & ~bits[slot_of(hashes[i], 7)]) == 0) {
      in_bloom.push_back(i);
    }
    const std::uint64_t offset = keys[i] - 100;
    if (offset <= 400 && (bits[offset / 64] >> (offset % 64)) % 2 == 1) {
      in_bitmap.push_back(i);
    }
  }
  Positions passed(kCount + kSelectSlack);
  passed.resize(select_in_bloom(hashes.data(), kCount, bits.data(), 7, passed.data()));
  EXPECT_EQ(passed, in_bloom);
  passed.resize(kCount + kSelectSlack);
  passed.resize(select_in_range(keys.data(), kCount, 100, 400, bits.data(), passed.data()));
  EXPECT_EQ(passed, in_bitmap);
}

INSTANTIATE_TEST_SUITE_P(Kernels, HashKernels, testing::instruction_sets(), testing::name_of_instruction_set);

TEST(KeyFilter, KeepsEveryBuildKeyAtAnyWidthAndRemovesMostOthers) {
  constexpr std::int32_t kKeys = 200;
  for (const FilterBits bits : {FilterBits::kBitmap, FilterBits::kBloom}) {
    Vector build(LogicalType::BIGINT);
    for (std::int32_t i = 0; i < kKeys; ++i) {
      build.SetValue(i, Value::BIGINT((i * 10) - 1000));
    }
    const auto spec = std::make_shared<KeyFilterSpec>(KeyFilterSpec{.bounds = WordRange{.min = -1000, .max = 990},
                                                                    .prefix_bounds = {},
                                                                    .in_list = {},
                                                                    .bits = bits,
                                                                    .words = Words(64),
                                                                    .keeps_nulls = true});
    KeyColumn keys(LogicalType::BIGINT);
    keys.read(build, nullptr, kKeys);
    add_to_filter(keys, kKeys, *spec);

    Vector probe(LogicalType::SMALLINT);
    for (std::int32_t i = 0; i < kKeys * 10; ++i) {
      probe.SetValue(i, i == 1 ? Value() : Value::INTEGER(i - 1000));
    }
    KeyFilter filter(spec);
    Positions kept(kBatchRows);
    kept.resize(KeyFilterCursor(filter, LogicalType::SMALLINT).select(probe, nullptr, kKeys * 10, kept.data()));
    for (std::int32_t i = 0; i < kKeys; ++i) {
      ASSERT_TRUE(std::ranges::binary_search(kept, i * 10U)) << i;
    }
    EXPECT_EQ(kept[1], 1U);
    EXPECT_LT(kept.size(), kKeys * 5U / 4);
  }
}

}  // namespace
}  // namespace merganser
