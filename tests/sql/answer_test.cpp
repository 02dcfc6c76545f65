// The comparison that every other test leans on.
#include "support/answer.h"

#include <gtest/gtest.h>

namespace merganser::testing {
namespace {

Answer of(const std::string& type, const Row& column) {
  Answer answer{.types = {type}};
  for (const auto& cell : column) {
    answer.rows.push_back({cell});
  }
  return answer;
}

TEST(Answers, DifferInMultiplicityNullsTypesAndErrors) {
  const Answer expected = of("VARCHAR", {"a", "a", std::nullopt});
  EXPECT_FALSE(difference(expected, of("VARCHAR", {std::nullopt, "a", "a"}), Order::kAny));
  EXPECT_TRUE(difference(expected, of("VARCHAR", {std::nullopt, "a", "a"}), Order::kSame));
  EXPECT_TRUE(difference(expected, of("VARCHAR", {"a", std::nullopt, std::nullopt}), Order::kAny));
  EXPECT_TRUE(difference(expected, of("VARCHAR", {"a", "a", ""}), Order::kAny));
  EXPECT_TRUE(difference(expected, of("VARCHAR", {"a", "a"}), Order::kSame));
  EXPECT_TRUE(difference(expected, of("BLOB", {"a", "a", std::nullopt}), Order::kAny));
  EXPECT_TRUE(difference(of("VARCHAR", {}), {.error = "failed"}, Order::kAny));
}

TEST(Answers, AllowRoundingOnlyInFloatingPointColumns) {
  EXPECT_FALSE(difference(of("DOUBLE", {"0.3", "-0.0", "nan", "-1"}),
                          of("DOUBLE", {"-nan", "-1", "0.0", "0.30000000000000004"}), Order::kAny));
  EXPECT_TRUE(difference(of("DOUBLE", {"0.3"}), of("DOUBLE", {"0.300001"}), Order::kAny));
  EXPECT_TRUE(difference(of("DOUBLE", {"inf"}), of("DOUBLE", {"1e300"}), Order::kAny));
  EXPECT_TRUE(difference(of("BIGINT", {"1000000000000"}), of("BIGINT", {"1000000000001"}), Order::kAny));
}

}  // namespace
}  // namespace merganser::testing
