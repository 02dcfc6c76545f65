#include "profile/profile_format.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "profile/profile_chart.h"
#include "profile/profile_wording.h"

namespace merganser {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

JoinProfile corrected_join() {
  JoinProfile join;
  join.type = "inner";
  join.condition = "o.account = a.id";
  join.kernel = "hash";
  join.planned = "broadcast";
  join.actual = "redistribute";
  join.rules = {"cost_switch", "split_hot_keys"};
  join.reason = "broadcast 1.9 s against redistribute 0.4 s";
  join.estimated_build_rows = 6'400;
  join.estimated_probe_rows = 3'000'000;
  join.build_rows = 3'600'000;
  join.build_bytes = 130'000'000;
  join.probe_rows = 3'600'000;
  join.broadcast_ms = 1900;
  join.redistribute_ms = 400;
  join.switch_factor = 2;
  join.hot_keys = {{.key = "42", .probe_share = 0.3, .build_share = 0.001, .copied_side = "build"}};
  join.filters = {{.target = "orders.account", .kinds = "bloom", .rows_tested = 4'000'000, .rows_removed = 400'000}};
  join.input_rows_per_segment = {4'800'000, 2'400'000};
  join.output_rows_per_segment = {2'000'000, 1'600'000};
  return join;
}

Profile corrected_query() {
  Profile profile;
  profile.seconds = 0.41;
  profile.segments = 2;
  profile.bytes_moved = 51'200'000;
  profile.cpu_seconds = {0.39, 0.38};
  profile.peak_memory_bytes = {90'000'000, 88'000'000};
  profile.single_segment_operators = {"WINDOW"};
  profile.joins = {corrected_join()};
  profile.stages = {{1, "build side of join 1", "FILTER\n  SCAN accounts\n", 0.01, 0.1, {1'800'000, 1'800'000}, 2048},
                    {2, "result", "JOIN 1\n  SCAN orders\n  HOLD 1\n", 0.11, 0.3, {1, 0}, 8}};
  return profile;
}

Profile with_every_string(const std::string& text) {
  Profile profile = corrected_query();
  JoinProfile& join = profile.joins.front();
  for (std::string* member :
       {&join.type, &join.condition, &join.kernel, &join.planned, &join.actual, &join.rules.front(), &join.reason,
        &join.would_change, &join.hot_keys.front().key, &join.hot_keys.front().copied_side,
        &join.filters.front().target, &join.filters.front().kinds, &profile.single_segment_operators.front(),
        &profile.stages.front().purpose, &profile.stages.front().plan}) {
    *member = text;
  }
  return profile;
}

TEST(ProfileJson, HasTheDocumentedForm) {
  const auto json = nlohmann::json::parse(to_json(corrected_query()));
  EXPECT_EQ(json["version"], 1);
  EXPECT_EQ(json["bytes_moved"], 51'200'000);
  EXPECT_EQ(json["single_segment_operators"].dump(), R"(["WINDOW"])");
  EXPECT_EQ(json["stages"][1]["purpose"], "result");
  const auto& join = json["joins"][0];
  EXPECT_EQ(join["rules"].dump(), R"(["cost_switch","split_hot_keys"])");
  EXPECT_EQ(join["hot_keys"], 1);
  EXPECT_EQ(join["hot_key_list"][0]["key"], "42");
  EXPECT_EQ(join["filters"][0]["rows_removed"], 400'000);
  EXPECT_EQ(nlohmann::json::parse(to_json({}))["joins"].dump(), "[]");
}

TEST(ProfileJson, IsOneValidLineWhateverItHolds) {
  Profile profile = with_every_string("a\n\"\xFF");
  profile.seconds = std::numeric_limits<double>::quiet_NaN();
  const std::string line = to_json(profile);
  EXPECT_THAT(line, Not(HasSubstr("\n")));
  EXPECT_EQ(nlohmann::json::parse(line)["joins"][0]["condition"], "a\n\"\uFFFD");
}

TEST(ProfileText, ExplainShowsOnlyThePlan) {
  EXPECT_THAT(to_text(corrected_query(), false),
              AllOf(HasSubstr("Stage 1: build side of join 1\n  FILTER\n    SCAN accounts\n"),
                    HasSubstr("planned broadcast\n"), HasSubstr("estimated 6,400 rows"), HasSubstr("WINDOW"),
                    Not(HasSubstr("redistribute")), Not(HasSubstr("3,600,000"))));
}

TEST(ProfileText, AnalyzeShowsTheVerdictAndItsFigures) {
  EXPECT_THAT(
      to_text(corrected_query(), true),
      AllOf(HasSubstr("planned broadcast, used redistribute"), HasSubstr("cost_switch, split_hot_keys"),
            HasSubstr("3,600,000 rows, estimated 6,400 (562x too low); 124.0 MiB held"),
            HasSubstr("broadcast 1.90 s, redistribute 400 ms; a switch needs 2x"),
            HasSubstr("42: 30.0% of probe, 0.1% of build; build rows copied"),
            HasSubstr("removed 400,000 of 4,000,000 rows (10.0%)"), HasSubstr("segment 0 is the busiest, with 1.33x"),
            HasSubstr("1       2,400,000       1,600,000  ############\n")));
}

TEST(ProfileText, SaysWhyAPlanStood) {
  Profile profile = corrected_query();
  JoinProfile& join = profile.joins.front();
  join.actual = join.planned;
  join.rules.clear();
  join.would_change = "cost_switch to redistribute";
  join.summary_lost = true;
  EXPECT_THAT(to_text(profile, true), AllOf(HasSubstr("broadcast, as planned"), HasSubstr("none acted"),
                                            HasSubstr("cost_switch to redistribute (SET adaptive_join = on)"),
                                            HasSubstr("lost, late or damaged")));
}

TEST(ProfileText, FitsAHundredColumnsAndIsSafeOnATerminal) {
  std::string awkward = std::string(120, ' ') + "\x1B[2J\xFF many words ";
  for (int i = 0; i < 100; ++i) {
    awkward += "\u20AC";
  }
  const std::string text = to_text(with_every_string(awkward), true);
  EXPECT_THAT(text, HasSubstr(R"(\x1B[2J\xFF)"));
  for (const std::string_view line : wording::lines(text)) {
    EXPECT_LE(line.size(), 100) << line;
    EXPECT_EQ(wording::printable(line), line);
  }
}

TEST(ProfileHtml, HasASectionForEachStatement) {
  EXPECT_THAT(
      to_html(std::vector{Profile{}, corrected_query()}),
      AllOf(HasSubstr("Statement 2"), HasSubstr("Timeline"), HasSubstr("Hot keys"), HasSubstr("4,800,000"),
            HasSubstr("dead zone"), HasSubstr("SCAN accounts"), Not(HasSubstr("<script")), Not(HasSubstr("http"))));
}

TEST(ProfileHtml, KeepsNamesAndValuesAsText) {
  EXPECT_THAT(to_html(std::vector{with_every_string("<img src='x'>&\xFF")}),
              AllOf(Not(HasSubstr("<img")), Not(HasSubstr("\xFF")), HasSubstr("&#60;img src=&#39;x&#39;&#62;&#38;")));
}

TEST(CrossoverChart, PlacesThePointAndTheDeadZone) {
  JoinProfile join;
  join.broadcast_ms = 100;
  join.redistribute_ms = 10;
  join.switch_factor = 10;
  // 1 ms to 1 s at 80 a decade. Ten times dearer is the edge of the zone, which runs from (236, 12) to (76, 172).
  EXPECT_THAT(crossover_chart(join), AllOf(HasSubstr(R"(cx="156.0" cy="92.0")"), HasSubstr("M76 12h160.0L76 172.0z")));
}

TEST(CrossoverChart, IsLeftOutWithoutTwoCosts) {
  for (const double cost : {0.0, -1.0, std::numeric_limits<double>::infinity()}) {
    JoinProfile join = corrected_join();
    join.redistribute_ms = cost;
    EXPECT_EQ(crossover_chart(join), "");
  }
}

}  // namespace
}  // namespace merganser
