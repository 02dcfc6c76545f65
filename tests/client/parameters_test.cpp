#include <gmock/gmock.h>

#include <chrono>

#include "merganser/merganser.h"

namespace merganser {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::year_month_day kNewYear = 2024y / 1 / 1;
constexpr auto kNoon = std::chrono::local_days(kNewYear) + 12h;

class ParametersTest : public testing::TestWithParam<int> {
 protected:
  static std::string text_of(Result result) { return std::string(result.next()->text(0, 0).value_or("NULL")); }
  std::string answer(const std::string& sql, const std::vector<Parameter>& parameters) {
    return text_of(connection.execute(sql, parameters));
  }

  Connection connection{{.segments = GetParam()}};
};

INSTANTIATE_TEST_SUITE_P(Segments, ParametersTest, testing::Values(1, 3));

TEST_P(ParametersTest, KeepTheirTypes) {
  EXPECT_EQ(answer("SELECT 100 * ?", {Parameter::decimal("0.175")}), "17.500");
  EXPECT_EQ(answer("SELECT ? < ?", {Parameter::decimal("9"), Parameter::decimal("10")}), "true");
  EXPECT_EQ(answer("SELECT DATE '2024-01-01' < ?", {kNoon}), "true");
  EXPECT_EQ(answer("SELECT ? + ?", {kNewYear, 1}), "2024-01-02");
  EXPECT_EQ(answer("SELECT 2000000000 * $1 + round(0.5::DOUBLE, $1)", {2}), "4000000000.5");
  EXPECT_EQ(answer("SELECT ? + ?", {kNoon, -90min}), "2024-01-01 10:30:00");
  EXPECT_EQ(answer("SELECT epoch_ms(?)", {std::chrono::sys_seconds(5s)}), "5000");
  EXPECT_EQ(answer("SELECT typeof(?)", {Parameter::Typed{"1", "UHUGEINT"}}), "UHUGEINT");
  EXPECT_EQ(answer("SELECT ?", {Parameter::decimal(std::string(50, '7'))}), std::string(50, '7'));
}

TEST_P(ParametersTest, MayBeNested) {
  EXPECT_EQ(answer("SELECT count(*) FROM range(10) WHERE range IN ?", {Parameter::List{{1, 5, 50}}}), "2");
  EXPECT_EQ(answer("SELECT ?", {Parameter::List{{1, Parameter::decimal("0.25"), Null()}}}), "[1.00, 0.25, NULL]");
  EXPECT_EQ(answer("SELECT ?", {Parameter::Struct{{{"a", kNewYear}, {"b", "x"}}}}), "{'a': 2024-01-01, 'b': x}");
  EXPECT_EQ(answer("SELECT ?", {Parameter::Map{.keys = {1, 2}, .values = {"x", "y"}}}), "{1=x, 2=y}");
}

TEST_P(ParametersTest, MayBeNamed) {
  EXPECT_EQ(text_of(connection.execute_named("SELECT $a - $B + $a", {{"a", 5}, {"b", 1}})), "9");
  EXPECT_THAT([&] { connection.execute_named("SELECT $day", {{"week", 1}}); },
              testing::ThrowsMessage<SqlError>(testing::HasSubstr("no value for $day")));
}

TEST_P(ParametersTest, AreTextOnlyWhereTheyMeetText) {
  connection.query("CREATE TABLE t AS FROM (VALUES ('2023-12-31'), ('2024-01-01'), ('n/a'), ('1.54')) v(s); BEGIN");
  EXPECT_EQ(answer("SELECT count(*) FROM t WHERE s >= ?", {kNewYear}), "2");
  EXPECT_EQ(answer("SELECT count(*) FROM t WHERE s = ?", {kNewYear}), "1");
  EXPECT_EQ(answer("SELECT count(*) FROM t WHERE s = ?", {Parameter::decimal("1.5")}), "0");
  EXPECT_EQ(answer("SELECT count(*) FROM t WHERE s IN ?", {Parameter::List{{kNewYear}}}), "1");
  EXPECT_EQ(answer("SELECT sum(100 * ?) FROM t WHERE starts_with(s, ?)", {Parameter::decimal("0.175"), kNewYear}),
            "17.500");
  EXPECT_EQ(answer("SELECT count(*) FROM t WHERE s < $1 AND (SELECT DATE '2024-01-01' < $1)", {kNoon}), "3");
  EXPECT_EQ(answer("SELECT count(*) FROM t WHERE s IN (?, ?) AND 'n/a' > ?", {kNewYear, kNoon, kNewYear}), "1");
  connection.query("COMMIT");
}

TEST_P(ParametersTest, BadOnesAreRefusedAndTheTransactionGoesOn) {
  connection.query("BEGIN");
  EXPECT_THROW(static_cast<void>(Parameter::decimal("1e5")), UsageError);
  EXPECT_THROW(answer("SELECT ?", {2023y / 2 / 29}), SqlError);
  EXPECT_THROW(answer("SELECT ?", {Parameter::Typed{"1", "NO_SUCH_TYPE"}}), SqlError);
  EXPECT_THROW(answer("SELECT ?", {Parameter::List{{1, "a"}}}), SqlError);
  EXPECT_THROW(answer("SELECT ?", {Parameter::Map{.keys = {1, 1}, .values = {1, 2}}}), SqlError);
  EXPECT_EQ(answer("SELECT ?", {1}), "1");
}

}  // namespace
}  // namespace merganser
