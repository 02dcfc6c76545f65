// The planner against an executor that runs nothing.
#include <gmock/gmock.h>

#include "duck/database.h"
#include "duckdb/planner/planner.hpp"
#include "planner/optimize.h"
#include "planner/plan_part.h"
#include "stage/estimating_executor.h"

namespace merganser {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Keeps the stages that it is given. It answers from estimates, unless a test has told it what to have counted.
class ScriptedExecutor : public EstimatingExecutor {
 public:
  using EstimatingExecutor::EstimatingExecutor;

  StageResult run(const StageSpec& stage) override {
    stages.push_back(stage);
    const auto rows = counted_rows.find(stage.purpose);
    if (rows == counted_rows.end()) {
      return EstimatingExecutor::run(stage);
    }
    StageFigures figures{.is_counted = true, .rows = rows->second, .bytes = 8 * rows->second};
    if (!loses_summaries) {
      figures.summary.emplace().total.add(adapt::Sizes{.rows = figures.rows, .wire_bytes = figures.bytes});
    }
    return {.figures = std::move(figures)};
  }
  void release(HoldId hold) override { released.push_back(hold); }

  std::map<std::string, std::uint64_t> counted_rows;  // by the stage's purpose
  bool loses_summaries = false;
  std::vector<StageSpec> stages;
  std::vector<HoldId> released;
};

class Planning : public testing::Test, public PlanListener {
 protected:
  void plan(const std::string& sql) {
    duckdb::ClientContext& client = *connection.context;
    PlanningContext context{
        .settings = settings, .layout_of = {}, .table_of = {}, .stages = Stages(executor), .listener = *this};
    auto statements = connection.ExtractStatements(sql);
    client.RunFunctionInTransaction([&] {
      duckdb::Planner binding(client);
      binding.CreatePlan(std::move(statements.at(0)));
      duckdb::Optimizer optimizer(*binding.binder, client);
      optimize_for_segments(optimizer, binding.plan, settings, {});
      const auto replace = [&](DistributedPart part, bool /*is_whole_plan*/) {
        result = plan_result(context, client, std::move(part), {});
        return OperatorPtr();
      };
      split_plan(client, binding.plan, {.whole_plan = true, .replace = replace, .stays = {}});
    });
  }

  [[nodiscard]] std::vector<std::string> purposes() const {
    std::vector<std::string> all(executor->stages.size());
    std::ranges::transform(executor->stages, all.begin(), &StageSpec::purpose);
    return all;
  }

  // The main motion of each hold that a stage reads.
  [[nodiscard]] std::map<HoldId, Motion> motions_of(HoldId stage) const {
    std::map<HoldId, Motion> motions;
    for (const HoldRead& read : executor->stages.at(stage - 1).inputs) {
      motions[read.hold] = read.routes.at(0).motion;
    }
    return motions;
  }

  void join_decided(JoinId /*join*/, const JoinDecision& decision) override {
    verdicts.push_back(decision.verdict);
    summary_lost = decision.summary_lost;
  }
  void operator_left_on_one_segment(const std::string& name) override { on_one_segment.push_back(name); }

  static constexpr const char* kJoin = "SELECT a.i FROM range(50000000) a(i) JOIN range(1000) b(i) ON a.i % 7777 = b.i";

  duckdb::DBConfig config;
  duckdb::DuckDB database = open_duckdb(config);
  duckdb::Connection connection{database};
  Settings settings;
  std::shared_ptr<ScriptedExecutor> executor = std::make_shared<ScriptedExecutor>(adapt::Cluster{.segments = 4});
  PartResult result;
  std::vector<adapt::Verdict> verdicts;
  bool summary_lost = false;
  std::vector<std::string> on_one_segment;
};

TEST_F(Planning, AJoinsBuildSideIsHeldAndItsProbeSideStreams) {
  plan(kJoin);
  EXPECT_THAT(purposes(), ElementsAre("build side of join 1", "result"));
  EXPECT_TRUE(executor->stages[0].wants_summary);
  EXPECT_THAT(motions_of(2), ElementsAre(std::pair(1, Motion::kBroadcast)));
  EXPECT_EQ(verdicts.at(0).reason, "planned from estimates");
  EXPECT_THAT(executor->released, ElementsAre(1));
}

TEST_F(Planning, ARedistributionHoldsBothSidesByTheirKeys) {
  settings.policy.planned_motion = adapt::StaticPlanner::kRedistribute;
  plan(kJoin);
  EXPECT_THAT(purposes(), ElementsAre("build side of join 1", "probe side of join 1", "result"));
  EXPECT_EQ(executor->stages[1].hold.bucketing, Bucketing::kForRouting);
  EXPECT_THAT(motions_of(3), ElementsAre(std::pair(1, Motion::kRedistribute), std::pair(2, Motion::kRedistribute)));
}

TEST_F(Planning, ACountedBuildSideCorrectsTheMotion) {
  settings.policy.adaptive_join = true;
  settings.policy.planned_motion = adapt::StaticPlanner::kRedistribute;
  executor->counted_rows["build side of join 1"] = 1000;
  plan(kJoin);
  EXPECT_THAT(verdicts.at(0).rules, Contains("cost_switch"));
  EXPECT_THAT(motions_of(2), ElementsAre(std::pair(1, Motion::kBroadcast)));
}

TEST_F(Planning, ABroadcastIsChargedTheMotionThatARedistributionWouldSpare) {
  settings.policy.adaptive_join = true;
  const auto later_motion = [&](const std::string& select, const std::string& rest = "") {
    executor = std::make_shared<ScriptedExecutor>(adapt::Cluster{.segments = 4});
    settings.policy.early_aggregation = false;
    executor->counted_rows["build side of join 1"] = 100'000;
    plan(select +
         " FROM (SELECT hash(i)::BIGINT AS k, i FROM range(5000000) t(i)) a JOIN range(100000) b(k) USING (k) " + rest);
    return verdicts.back().reason.find("with the next motion") != std::string::npos;
  };
  EXPECT_TRUE(later_motion("SELECT k, sum(i)", "GROUP BY k"));
  EXPECT_TRUE(later_motion("SELECT rank() OVER (PARTITION BY k ORDER BY i)"));
  EXPECT_FALSE(later_motion("SELECT i % 7, sum(k)", "GROUP BY 1"));
  EXPECT_FALSE(later_motion("SELECT k, i"));
}

TEST_F(Planning, WithoutASummaryThePlannedMotionStands) {
  settings.policy.adaptive_join = true;
  settings.policy.planned_motion = adapt::StaticPlanner::kRedistribute;
  executor->counted_rows["build side of join 1"] = 1000;
  executor->loses_summaries = true;
  plan(kJoin);
  EXPECT_TRUE(summary_lost);
  EXPECT_EQ(verdicts.at(0).plan.motion, Motion::kRedistribute);
}

TEST_F(Planning, OnlyABuildSideThatWasCountedEmptySparesTheProbeSide) {
  executor->counted_rows["build side of join 1"] = 0;
  plan(kJoin);
  EXPECT_THAT(verdicts, IsEmpty());
  EXPECT_THAT(executor->stages.back().description, HasSubstr("Empty result"));
}

TEST_F(Planning, ABroadcastFullJoinIsSettled) {
  settings.policy.planned_motion = adapt::StaticPlanner::kBroadcast;
  plan("FROM range(1000000) a(i) FULL JOIN range(1000) b(i) ON a.i % 7777 = b.i");
  EXPECT_EQ(executor->stages.back().join_to_settle, 1U);
}

TEST_F(Planning, AGroupingOnTheKeyOfARedistributedJoinMovesNothingMore) {
  settings.policy.planned_motion = adapt::StaticPlanner::kRedistribute;
  plan("SELECT a.i, count(*) FROM range(1000000) a(i) JOIN range(1000) b(i) USING (i) GROUP BY a.i");
  EXPECT_THAT(purposes(), ElementsAre("build side of join 1", "probe side of join 1", "result"));
}

TEST_F(Planning, AnyOtherGroupingMovesPartialGroups) {
  plan("SELECT i % 10, sum(i) FROM range(1000000) t(i) GROUP BY 1");
  EXPECT_THAT(executor->stages.at(0).description, HasSubstr("Partial"));
  EXPECT_THAT(motions_of(2), ElementsAre(std::pair(1, Motion::kRedistribute)));
}

TEST_F(Planning, TheCoordinatorMergesSortedRunsWithoutAFurtherStage) {
  plan("FROM range(1000000) t(i) ORDER BY i DESC");
  EXPECT_THAT(purposes(), ElementsAre("sorted runs"));
  EXPECT_TRUE(result.scan.merge_by.at(0).descending);
}

TEST_F(Planning, AnOperatorWithNoDistributedFormIsReported) {
  plan("SELECT sum(i) OVER (ORDER BY i ROWS 3 PRECEDING) FROM range(1000000) t(i)");
  EXPECT_THAT(motions_of(2), ElementsAre(std::pair(1, Motion::kGather)));
  EXPECT_THAT(on_one_segment, ElementsAre("window"));
}

}  // namespace
}  // namespace merganser
