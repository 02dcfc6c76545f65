#include "adapt/placement.h"

#include <gmock/gmock.h>

#include "adapt/join_traits.h"

namespace merganser::adapt {
namespace {

using ::testing::ElementsAre;
using ::testing::Optional;
using Columns = std::vector<std::uint32_t>;
using Keys = std::vector<JoinKey>;
using Sources = std::vector<std::optional<std::uint32_t>>;

Placement hashed(std::vector<Columns> keys, bool nulls_unmoved = false) {
  return {.kind = Placement::Kind::kHashed, .keys = std::move(keys), .nulls_unmoved = nulls_unmoved};
}

TEST(Buckets, RangesTileTheBucketsAndAgreeWithTheOwner) {
  for (const std::uint32_t count : {64U, kBuckets}) {
    for (int segments = 1; segments <= 100; ++segments) {
      std::uint32_t bucket = 0;
      for (int segment = 0; segment < segments; ++segment) {
        const BucketRange range = buckets_of(segment, segments, count);
        ASSERT_EQ(range.begin, bucket);
        for (; bucket < range.end; ++bucket) {
          ASSERT_EQ(segment_of(bucket, segments, count), segment);
        }
      }
      ASSERT_EQ(bucket, kBuckets);
    }
  }
  EXPECT_EQ(buckets_of(1, 3, 64), (BucketRange{22 * 16, 43 * 16}));
}

TEST(Placement, FollowsEveryCopyOfAKeyThroughAProjection) {
  EXPECT_EQ(remap(hashed({{0, 3}, {1}}), Sources{1, std::nullopt, 3, 0}), hashed({{2, 3}, {0}}));
}

TEST(Placement, IsLostWithAnyOfItsKeys) { EXPECT_EQ(remap(hashed({{0}, {1}}), Sources{0, std::nullopt}), Placement{}); }

TEST(Placement, ServesAJoinOnMoreKeysInItsOwnOrder) {
  EXPECT_THAT(hashed_on(hashed({{5}, {2, 7}}), Keys{{7}, {std::nullopt}, {5}}), Optional(ElementsAre(2, 0)));
  EXPECT_EQ(hashed_on(hashed({{5}, {2}}), Keys{{5}}), std::nullopt);
  EXPECT_EQ(hashed_on({.kind = Placement::Kind::kSingle, .keys = {}}, Keys{{5}}), std::nullopt);
}

TEST(Placement, WithUnmovedNullsServesOnlyPlainEquality) {
  EXPECT_TRUE(hashed_on(hashed({{0}}, true), Keys{{0, false}}));
  EXPECT_FALSE(hashed_on(hashed({{0}}, true), Keys{{0, true}}));
  EXPECT_TRUE(hashed_on(hashed({{0}}, false), Keys{{0, true}}));
  EXPECT_FALSE(serves_grouping(hashed({{0}}, true), Columns{0}));
}

TEST(Placement, ServesAGroupingOnASupersetOfItsKeys) {
  EXPECT_TRUE(serves_grouping(hashed({{0, 4}}), Columns{1, 4}));
  EXPECT_FALSE(serves_grouping(hashed({{0}, {1}}), Columns{0}));
  EXPECT_FALSE(serves_grouping(Placement{}, Columns{0}));
  EXPECT_TRUE(serves_grouping({.kind = Placement::Kind::kSingle, .keys = {}}, Columns{}));
}

TEST(JoinTraits, ASwapMirrorsWhatEachSideNeeds) {
  for (std::size_t i = 0; i < kJoinTypeCount; ++i) {
    const auto type = static_cast<JoinType>(i);
    SCOPED_TRACE(name(type));
    EXPECT_EQ(traits(type).can_copy_probe, !traits(type).settles_probe);
    if (!traits(type).can_swap) {
      continue;
    }
    EXPECT_EQ(swapped(swapped(type)), type);
    EXPECT_EQ(traits(swapped(type)).settles_build, traits(type).settles_probe);
    EXPECT_EQ(traits(swapped(type)).keeps_unmatched_build, traits(type).keeps_unmatched_probe);
    EXPECT_EQ(traits(swapped(type)).emits_pairs, traits(type).emits_pairs);
  }
}

}  // namespace
}  // namespace merganser::adapt
