// Samples simulated sides, asks for a verdict, and then routes the true counts as that verdict says.
#include "adapt/split_hot_keys.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "adapt/decide.h"
#include "adapt/pictures.h"

namespace merganser::adapt {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int kSegments = 16;
constexpr std::size_t kKeys = 100'000;
constexpr Policy kNeverBroadcast{.adaptive_join = true,
                                 .adaptive_policy = SwitchPolicy::kThreshold,
                                 .switch_min_saving_ms = 0,
                                 .max_broadcast_bytes = 1};

KeyedSide even(std::uint64_t rows_per_key, std::size_t keys = kKeys) {
  return {.rows_by_key = std::vector<std::uint64_t>(keys, rows_per_key)};
}

KeyedSide with_key(KeyedSide side, std::size_t key, std::uint64_t rows) {
  side.rows_by_key[key] = rows;
  return side;
}

// The heaviest key is `first`, so that different runs put it on different segments.
KeyedSide zipf(double exponent, double rows, std::size_t first) {
  std::vector<double> weights(kKeys);
  for (std::size_t rank = 0; rank < kKeys; ++rank) {
    weights[(first + rank) % kKeys] = std::pow(static_cast<double>(rank + 1), -exponent);
  }
  const double scale = rows / std::reduce(weights.begin(), weights.end());
  KeyedSide side;
  for (const double weight : weights) {
    side.rows_by_key.push_back(static_cast<std::uint64_t>(std::round(weight * scale)));
  }
  return side;
}

double true_output(JoinType type, double probe, double build) {
  const JoinTraits& join = traits(type);
  if (probe == 0 || build == 0) {
    return (join.keeps_unmatched_probe ? probe : 0) + (join.keeps_unmatched_build ? build : 0);
  }
  if (type == JoinType::kAnti || type == JoinType::kRightAnti) {
    return 0;
  }
  if (join.one_per_probe) {
    return probe;
  }
  return join.emits_pairs ? probe * build : build;
}

struct Join {
  KeyedSide probe;
  KeyedSide build;
  JoinPlan plan{.motion = Motion::kRedistribute};
  int segments = kSegments;

  [[nodiscard]] Verdict verdict(const Policy& policy = kNeverBroadcast, std::uint64_t seed = 1) const {
    const FoldedSummary built = sketched(build, segments, seed);
    const FoldedSummary probed = sketched(probe, segments, seed + 1000);
    return decide(
        policy,
        {.plan = plan, .cluster = {.segments = segments}, .build = &built, .probe_held = true, .probe = &probed});
  }

  // The busiest segment's multiple of the mean.
  [[nodiscard]] double imbalance(const JoinPlan& run) const {
    std::vector<double> loads(static_cast<std::size_t>(segments));
    for (std::size_t key = 0; key < probe.rows_by_key.size(); ++key) {
      const auto p = static_cast<double>((run.swapped ? build : probe).rows_by_key[key]);
      const auto b = static_cast<double>((run.swapped ? probe : build).rows_by_key[key]);
      const double load = p + b + true_output(run.type, p, b);
      const auto hot = std::ranges::find(run.hot_keys, hash_of(key), &HotKey::hash);
      if (hot == run.hot_keys.end()) {
        loads[static_cast<std::size_t>(segment_of(bucket_of(hash_of(key)), segments, kBuckets))] += load;
        continue;
      }
      EXPECT_TRUE(!hot->copy_probe || traits(run.type).can_copy_probe);
      const double copied = hot->copy_probe ? p : b;
      for (double& each : loads) {
        each += copied + ((load - copied) / segments);
      }
    }
    return std::ranges::max(loads) * segments / std::reduce(loads.begin(), loads.end());
  }
};

TEST(SplitHotKeys, LevelsEveryZipfExponentOnEitherSide) {
  for (std::size_t step = 0; step <= 12; ++step) {
    const double exponent = 0.8 + (0.1 * static_cast<double>(step));
    const KeyedSide skewed = zipf(exponent, 4e6, step * 100);
    for (Join join : {Join{.probe = skewed, .build = even(1)}, Join{.probe = even(1), .build = skewed}}) {
      join.plan.may_swap = false;
      const Verdict verdict = join.verdict(kNeverBroadcast, step);
      const double limit = join.imbalance(join.plan) > 1.35 ? 1.15 : 1.35;
      EXPECT_LE(join.imbalance(verdict.plan), limit) << exponent << ": " << verdict.reason;
    }
  }
}

TEST(SplitHotKeys, LevelsZipfOn48Segments) {
  const Join join{.probe = zipf(1.1, 1e7, 0), .build = even(1), .segments = 48};
  EXPECT_LE(join.imbalance(join.verdict().plan), 1.15);
}

TEST(SplitHotKeys, NamesAKeyWithItsShares) {
  const Verdict verdict = Join{.probe = with_key(even(28), 7, 1'200'000), .build = even(1)}.verdict();
  ASSERT_EQ(verdict.plan.hot_keys.size(), 1);
  EXPECT_EQ(verdict.plan.hot_keys[0].label, "7");
  EXPECT_NEAR(verdict.plan.hot_keys[0].probe_share, 0.3, 0.01);
  EXPECT_FALSE(verdict.plan.hot_keys[0].copy_probe);
  EXPECT_THAT(verdict.rules, Contains("split_hot_keys"));
}

TEST(SplitHotKeys, FindsAKeyThatIsHotOnlyInTheOutput) {
  const Join join{.probe = with_key(even(20, 400'000), 7, 80'000), .build = with_key(even(1, 400'000), 7, 2000)};
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    EXPECT_LE(join.imbalance(join.verdict(kNeverBroadcast, seed).plan), 1.15);
  }
}

TEST(SplitHotKeys, LeavesEvenKeysAloneAtAnyMultiplicity) {
  for (const std::size_t keys : {2000U, 20'000U, 200'000U}) {
    for (const std::uint64_t build_rows : {200'000U, 2'000'000U}) {
      const Join join{.probe = even(4'000'000 / keys, keys), .build = even(build_rows / keys, keys)};
      const Verdict verdict = join.verdict();
      EXPECT_THAT(verdict.rules, IsEmpty()) << keys << " keys: " << verdict.reason;
    }
  }
}

TEST(SplitHotKeys, ActsOnlyAboveItsTriggerAndThenSplitsLighterKeysToo) {
  constexpr std::uint64_t kFairShare = 40 * kKeys / kSegments;
  const KeyedSide warm = with_key(with_key(even(40), 1, kFairShare / 8), 2, kFairShare / 80);
  EXPECT_THAT((Join{.probe = warm, .build = even(1)}.verdict().rules), IsEmpty());
  const Verdict verdict = Join{.probe = with_key(warm, 0, kFairShare / 2), .build = even(1)}.verdict();
  ASSERT_EQ(verdict.plan.hot_keys.size(), 2);
  EXPECT_EQ(verdict.plan.hot_keys[1].label, "1");
}

TEST(SplitHotKeys, RoutesWholeBucketsUnlessOneIsHotOnBothSides) {
  const auto in_bucket_of_key_0 = [](std::size_t key) { return bucket_of(hash_of(key)) == bucket_of(hash_of(0)); };
  std::size_t neighbour = 1;
  while (!in_bucket_of_key_0(neighbour)) {
    ++neighbour;
  }
  for (const std::size_t key : {neighbour - 1, neighbour}) {
    const JoinPlan plan =
        Join{.probe = with_key(even(1), 0, 50'000), .build = with_key(even(1), key, 50'000)}.verdict().plan;
    ASSERT_EQ(plan.hot_keys.size(), 2);
    EXPECT_EQ(plan.by_bucket, key != neighbour);
  }
}

TEST(SplitHotKeys, NeedsSkewJoinPermissionAndASavingAboveS) {
  Join join{.probe = with_key(even(1), 0, 50'000), .build = even(1)};
  EXPECT_THAT(join.verdict().rules, Contains("split_hot_keys"));
  Policy policy = kNeverBroadcast;
  policy.switch_min_saving_ms = 20;
  EXPECT_THAT(join.verdict(policy).reason, HasSubstr("would save only"));
  policy = kNeverBroadcast;
  policy.skew_join = false;
  EXPECT_THAT(join.verdict(policy).rules, IsEmpty());
  join.plan.may_split = false;
  EXPECT_THAT(join.verdict().rules, IsEmpty());
}

TEST(SplitHotKeys, LevelsEveryTypeThatCanBeLevelled) {
  const KeyedSide hot = with_key(even(1), 0, 100'000);
  for (std::size_t i = 0; i < kJoinTypeCount; ++i) {
    const JoinPlan plan{.type = static_cast<JoinType>(i), .motion = Motion::kRedistribute};
    SCOPED_TRACE(name(plan.type));
    const Join probe_hot{.probe = hot, .build = even(1), .plan = plan};
    EXPECT_LE(probe_hot.imbalance(probe_hot.verdict().plan), 1.15);

    const Join build_hot{.probe = even(1), .build = hot, .plan = plan};
    const JoinPlan chosen = build_hot.verdict().plan;
    if (plan.can_swap()) {
      EXPECT_LE(build_hot.imbalance(chosen), 1.15);
      EXPECT_EQ(chosen.swapped, traits(plan.type).settles_probe);
    } else {
      EXPECT_EQ(chosen, plan);
    }
  }
}

TEST(SplitHotKeys, WeighsKeysThatAreHotOnOppositeSides) {
  Join join{.probe = with_key(even(1), 0, 30'000), .build = with_key(even(1), 1, 100'000)};
  join.plan.type = JoinType::kLeft;
  EXPECT_LE(join.imbalance(join.verdict().plan), 1.15);
  // A full join can copy only one of its sides, and so serves the heavier key.
  join.plan.type = JoinType::kFull;
  const JoinPlan full = join.verdict().plan;
  EXPECT_TRUE(full.swapped);
  EXPECT_EQ(full.hot_keys.at(0).label, "1");
}

TEST(SplitHotKeys, DealsNullKeysOnlyWhenTheyAreKeptAndUneven) {
  Join join{.probe = even(10), .build = even(1)};
  join.probe.null_rows_by_segment = {400'000};
  EXPECT_FALSE(join.verdict().plan.deal_nulls);
  join.plan.type = JoinType::kLeft;
  EXPECT_TRUE(join.verdict().plan.deal_nulls);
  join.probe.null_rows_by_segment.assign(kSegments, 25'000);
  EXPECT_THAT(join.verdict().rules, IsEmpty());
}

TEST(UnevenProbe, DealsUnderABroadcastWhenAFewRowsOnOneSegmentMakeMostOutput) {
  Join join{.probe = with_key(even(40), 0, 20'000), .build = with_key(even(1), 0, 2000), .plan = {}};
  const Policy policy{.adaptive_join = true};
  EXPECT_EQ(join.verdict(policy).plan, join.plan);
  join.probe.key_0_on_one_segment = true;
  EXPECT_EQ(join.verdict(policy).plan, JoinPlan{.deal_probe = true});
}

}  // namespace
}  // namespace merganser::adapt
