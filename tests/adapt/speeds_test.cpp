#include <gmock/gmock.h>

#include "adapt/placement.h"
#include "adapt/relay_grid.h"
#include "adapt/segment_speeds.h"

namespace merganser::adapt {
namespace {

constexpr Policy kAdapting{.adaptive_join = true};

SegmentSpeeds after_a_scan(const std::vector<double>& speeds, double seconds) {
  SegmentSpeeds measured(static_cast<int>(speeds.size()));
  std::vector<Pace> paces(speeds.size());
  std::ranges::transform(speeds, paces.begin(), [&](double speed) { return Pace{seconds, seconds * speed}; });
  measured.observe(paces);
  return measured;
}

TEST(SegmentSpeeds, ASegmentAtAQuarterOfTheSpeedGetsAFifthOfTheWork) {
  const SegmentSpeeds speeds = after_a_scan({1, 0.25}, 1);
  ASSERT_EQ(speeds.slow_segments(kAdapting).size(), 1U);
  EXPECT_EQ(speeds.slow_segments(kAdapting)[0].segment, 1);
  EXPECT_EQ(speeds.weights(kAdapting).of(0), 4 * speeds.weights(kAdapting).of(1));
  EXPECT_TRUE(speeds.weights({}).is_even());
}

TEST(SegmentSpeeds, SmallDifferencesAndShortScansChangeNothing) {
  EXPECT_TRUE(after_a_scan({1, 0.5}, 1).weights(kAdapting).is_even());
  EXPECT_FALSE(after_a_scan({1, 0.5}, 1).weights({.adaptive_join = true, .switch_factor = 1.2}).is_even());
  EXPECT_TRUE(after_a_scan({1, 0.1}, 0.01).weights(kAdapting).is_even());
  EXPECT_TRUE(after_a_scan({1, 0.1}, 1).weights({.adaptive_join = true, .switch_min_saving_ms = 5000}).is_even());
  EXPECT_TRUE(SegmentSpeeds(3).weights(kAdapting).is_even());
}

TEST(SegmentSpeeds, ASegmentThatRecoversGetsItsShareBack) {
  SegmentSpeeds speeds = after_a_scan({1, 0.25}, 10);
  speeds.observe(std::vector<Pace>(2, {.seconds = 3, .work = 3}));
  EXPECT_TRUE(speeds.weights(kAdapting).is_even());
}

TEST(SegmentSpeeds, EveryBucketHasOneOwnerAndEverySegmentABucket) {
  for (const std::size_t segments : {2, 7, 100, 256, 1000}) {
    std::vector<double> all(segments, 1);
    all[1] = 0.001;
    const Weights weights = after_a_scan(all, 1).weights(kAdapting);
    for (const std::uint32_t count : {64U, kBuckets}) {
      std::uint32_t next = 0;
      for (int segment = 0; segment < weights.segments(); ++segment) {
        const BucketRange own = buckets_of(segment, weights, count);
        ASSERT_EQ(own.begin, next);
        ASSERT_TRUE(own.begin < own.end || count < kBuckets);
        for (; next < own.end; ++next) {
          ASSERT_EQ(segment_of(next, weights, count), segment);
        }
      }
      EXPECT_EQ(next, kBuckets);
    }
  }
}

TEST(RelayGrid, EachCellHasOneRelay) {
  for (const int segments : {40, 64, 257, 1024}) {
    for (const std::uint64_t bytes : {0, 1 << 20, 5 << 20, 20 << 20}) {
      const RelayGrid grid = plan_relays(bytes, /*is_split=*/true, segments).value_or(RelayGrid{.groups = 0});
      std::vector<int> relays(static_cast<std::size_t>(grid.groups) * grid.columns);
      ASSERT_FALSE(relays.empty());
      for (int segment = 0; segment < segments; ++segment) {
        if (const auto cell = grid.cell_of(segment, segments)) {
          ++relays.at((cell->group * grid.columns) + cell->column);
        }
      }
      EXPECT_THAT(relays, testing::Each(1));
    }
  }
}

TEST(RelayGrid, FewSegmentsAndLargeMessagesGoStraight) {
  EXPECT_FALSE(plan_relays(1000, /*is_split=*/true, 8));
  EXPECT_FALSE(plan_relays(std::uint64_t{10} << 30, /*is_split=*/true, 256));
  EXPECT_EQ(plan_relays(500 << 20, /*is_split=*/true, 256), (RelayGrid{.groups = 16, .columns = 16}));
}

}  // namespace
}  // namespace merganser::adapt
