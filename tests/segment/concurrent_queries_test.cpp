// Several queries on real segments at once. ThreadSanitizer runs these too.
#include <gmock/gmock.h>

#include "cluster/cluster_executor.h"
#include "duck/serialization.h"
#include "scan/scan_kinds.h"
#include "segment/segment.h"

namespace merganser {
namespace {

constexpr int kSegmentCount = 3;

class ConcurrentQueries : public testing::Test {
 protected:
  ConcurrentQueries() {
    const CoordinatorInbox inbox{
        .on_message = [this](int from, Message message) { dispatcher.on_message(from, std::move(message)); },
        .on_failure = {}};
    // With one thread each, DuckDB runs a query on that query's own thread, and hides no hand-over from the sanitizer.
    for (auto& transport : transports) {
      segments.push_back(std::make_unique<Segment>(std::move(transport), 1, false, inbox));
    }
  }

  // The first stage of a query that hashes the numbers below `count`.
  StageSpec hold_numbers(std::uint64_t count) {
    OperatorPtr get = planning.ExtractPlan(std::format("FROM range({})", count));
    while (!get->children.empty()) {
      get = std::exchange(get->children[0], nullptr);
    }
    const Fragment numbers = share_scan({.client = *planning.context,
                                         .segments = kSegmentCount,
                                         .weights = kSegmentCount,
                                         .fixed_weights = nullptr,
                                         .layout_of = no_layout,
                                         .table_of = no_table},
                                        std::move(get));
    return {.number = 1,
            .operators = serialize_plan(*numbers.plan),
            .hold = {.keys = {{}}, .bucketing = Bucketing::kForRouting},
            .wants_summary = true};
  }

  // Its second stage. Every query calls its first hold 1, so a mix-up between queries would change the count.
  static StageSpec move_numbers(Motion motion) {
    const ReadStep read{.scan = {.read = {.hold = 1, .routes = {{.motion = motion}}}}};
    return {.number = 2, .operators = serialize_plan(*make_step(read, {LogicalType::BIGINT}, ""))};
  }

  std::uint64_t run(QueryChannel& channel, const std::vector<StageSpec>& stages) {
    const std::shared_ptr<SegmentQuery> first = segments[0]->open_query(channel.id());
    ClusterExecutor executor(channel, first->exchange(), {});
    std::uint64_t rows = 0;
    try {
      for (const StageSpec& stage : stages) {
        rows = executor.run(stage).figures.rows;
      }
    } catch (const duckdb::InterruptException&) {
      rows = kCancelled;
    }
    channel.end();
    segments[0]->forget_query(channel.id());
    return rows;
  }

  static constexpr std::uint64_t kCancelled = UINT64_MAX;
  LayoutLookup no_layout;
  TableNameLookup no_table;
  duckdb::DBConfig config{{{"threads", 1}}, /*read_only=*/false};
  duckdb::DuckDB database{nullptr, &config};
  duckdb::Connection planning{database};
  std::vector<std::unique_ptr<Transport>> transports = make_in_process_transports(kSegmentCount);
  Dispatcher dispatcher{*transports[0], /*is_one_process=*/true};
  std::vector<std::unique_ptr<Segment>> segments;
};

TEST_F(ConcurrentQueries, KeepTheirHoldsApart) {
  std::list<std::jthread> sessions;
  for (const std::uint64_t count : {200'000, 300'000, 7}) {
    sessions.emplace_back([this, count, stages = std::vector{hold_numbers(count), move_numbers(Motion::kBroadcast)}] {
      for (int round = 0; round < 4; ++round) {
        QueryChannel channel(dispatcher, {});
        EXPECT_EQ(run(channel, stages), count * kSegmentCount);
      }
    });
  }
}

TEST_F(ConcurrentQueries, ACancelAtAnyMomentLeavesTheOthersRight) {
  const std::vector stages{hold_numbers(100'000), move_numbers(Motion::kRedistribute)};
  const std::jthread bystander([&](const std::stop_token& stop) {
    do {
      QueryChannel channel(dispatcher, {});
      EXPECT_EQ(run(channel, stages), 100'000U);
    } while (!stop.stop_requested());
  });
  std::vector endless = stages;
  endless.resize(100'000, stages[1]);
  for (int milliseconds = 0; milliseconds < 60; milliseconds += 3) {
    QueryChannel channel(dispatcher, {});
    const std::jthread canceller([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
      channel.cancel();
    });
    EXPECT_EQ(run(channel, endless), kCancelled);
  }
}

TEST_F(ConcurrentQueries, ACancelCostsNoSegmentASharedChange) {
  // Each change fails unless the one before it was made.
  dispatcher.share_change("CREATE TABLE t0 (i INT)");
  for (int i = 0; i < 200; ++i) {
    dispatcher.share_change(std::format("ALTER TABLE t{} RENAME TO t{}", i, i + 1));
  }
  QueryChannel cancelled(dispatcher, {});
  {
    const std::jthread canceller([&] {
      while (!cancelled.has_begun()) {
        std::this_thread::yield();
      }
      cancelled.cancel();
    });
    EXPECT_EQ(run(cancelled, std::vector(1000, hold_numbers(10))), kCancelled);
  }
  dispatcher.share_change("DROP TABLE t200");
  QueryChannel next(dispatcher, {});
  EXPECT_EQ(run(next, {hold_numbers(10)}), 10U);
}

}  // namespace
}  // namespace merganser
