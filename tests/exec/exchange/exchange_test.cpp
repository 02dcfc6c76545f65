#include "exec/exchange/exchange.h"

#include <gmock/gmock.h>

#include <list>

#include "base/work_queue.h"
#include "duckdb/main/connection.hpp"
#include "duckdb/main/database.hpp"
#include "exec/exchange/fetch_window.h"
#include "exec/hold/hold_writer.h"
#include "exec/keys/hash_kernels.h"

namespace merganser {
namespace {

constexpr int kSegments = 3;
constexpr std::int64_t kRowsEach = 150'000;  // more than one block
constexpr QueryId kQuery = 7;
constexpr HoldId kHold = 1;

// Segment s holds the keys from s × kRowsEach. The last one's are on disk.
class Motions : public testing::Test {
 protected:
  void SetUp() override {
    server.allow_threads(3);
    connection.Query("SET temp_directory = '" + testing::TempDir() + "'");
    for (const auto& transport : transports) {
      Exchange& exchange = exchanges.emplace_back(*transport, kQuery, cancellation);
      exchange.put(kHold, make_hold(transport->segment()));
      transport->start({.on_message =
                            [this, &exchange](int from, Lane lane, Bytes bytes) {
                              if (lane == Lane::kControl) {
                                return server.post([&exchange, from, fetch = std::get<Fetch>(decode_message(bytes))] {
                                  exchange.serve(from, fetch);
                                });
                              }
                              FetchReply reply = take_reply(bytes);
                              exchange.on_reply(std::move(reply), std::move(bytes));
                            },
                        .on_failure = {}});
    }
  }

  void TearDown() override {
    server.stop();
    for (const auto& transport : transports) {
      transport->stop();
    }
  }

  std::shared_ptr<Hold> make_hold(int segment) {
    memory.force_spill(segment == kSegments - 1);
    const auto keys = connection.Query("SELECT range + " + std::to_string(segment * kRowsEach) + " FROM range(" +
                                       std::to_string(kRowsEach) + ")");
    auto hold = std::make_shared<Hold>(keys->types, segment, memory);
    HoldWriter writer(*hold, {.keys = {{.column = 0}}, .bucketing = Bucketing::kForRouting});
    while (const auto rows = keys->Fetch()) {
      writer.append(*rows);
    }
    writer.finish();
    hold->seal();
    return hold;
  }

  // Calls `see(reader, key, id)` for every row that any segment reads.
  void read_all(Motion motion, const std::function<void(int, std::int64_t, RowId)>& see) {
    for (Exchange& exchange : exchanges) {
      const auto source = exchange.open({.hold = kHold, .routes = {{.motion = motion}}});
      while (const std::optional<Slice> slice = source->next()) {
        const auto* keys = reinterpret_cast<const std::int64_t*>(slice->block->values(0)) + slice->rows.begin;
        for (std::uint32_t i = 0; i < slice->rows.size(); ++i) {
          see(exchange.segment(), keys[i], slice->first_id + i);
        }
      }
    }
  }

  // For each key, one octal digit a segment: how often it read the key.
  std::vector<int> readings(Motion motion) {
    std::vector<int> counts(kSegments * kRowsEach);
    read_all(motion, [&](int reader, std::int64_t key, RowId) { counts.at(key) += once_on(reader); });
    return counts;
  }
  static int once_on(std::uint64_t segment) { return 1 << (3 * segment); }

  // With no threads of its own, DuckDB hides no synchronisation from ThreadSanitizer.
  duckdb::DBConfig config{{{"threads", 1}}, /*read_only=*/false};
  duckdb::DuckDB database{nullptr, &config};
  duckdb::Connection connection{database};
  SegmentMemory segment_memory{*database.instance};
  MemoryBudget memory{segment_memory};
  Cancellation cancellation;
  std::vector<std::unique_ptr<Transport>> transports = make_in_process_transports(kSegments);
  std::list<Exchange> exchanges;
  WorkQueue server{"server"};
};

TEST_F(Motions, GiveEachRowToItsReadersOnce) {
  const std::vector<int> local = readings(Motion::kLocal);
  const std::vector<int> gathered = readings(Motion::kGather);
  const std::vector<int> copied = readings(Motion::kBroadcast);
  const std::vector<int> hashed = readings(Motion::kRedistribute);
  for (std::int64_t key = 0; key < kSegments * kRowsEach; ++key) {
    ASSERT_EQ(local[key], once_on(key / kRowsEach)) << key;
    ASSERT_EQ(gathered[key], once_on(0)) << key;
    ASSERT_EQ(copied[key], once_on(0) + once_on(1) + once_on(2)) << key;
    ASSERT_EQ(hashed[key], once_on((mix(key) >> 54) * kSegments / 1024)) << key;
  }
}

TEST_F(Motions, RoundRobinDealsEveryRowOnceAndEvenly) {
  const std::vector<int> dealt = readings(Motion::kRoundRobin);
  std::int64_t total = 0;
  for (int segment = 0; segment < kSegments; ++segment) {
    const std::int64_t share = std::ranges::count(dealt, once_on(segment));
    EXPECT_NEAR(share, kRowsEach, 10);
    total += share;
  }
  EXPECT_EQ(total, kSegments * kRowsEach);
}

TEST_F(Motions, ACopiedRowHasOneIdEverywhere) {
  std::vector<RowId> ids(kSegments * kRowsEach);
  std::int64_t disagreements = 0;
  read_all(Motion::kBroadcast, [&](int reader, std::int64_t key, RowId id) {
    if (reader == 0) {
      ids[key] = id;
    }
    if (id != ids[key] || std::cmp_not_equal(origin_of(id), key / kRowsEach)) {
      ++disagreements;
    }
  });
  EXPECT_EQ(disagreements, 0);
  std::ranges::sort(ids);
  EXPECT_TRUE(std::ranges::adjacent_find(ids) == ids.end());
}

TEST_F(Motions, ThreadsThatShareAReaderGetEachRowOnce) {
  const auto source = exchanges.front().open({.hold = kHold, .routes = {{.motion = Motion::kGather}}});
  std::atomic<std::int64_t> sum{0};
  {
    std::list<std::jthread> readers;
    for (int i = 0; i < 4; ++i) {
      readers.emplace_back([&] {
        while (const std::optional<Slice> slice = source->next()) {
          const auto* keys = reinterpret_cast<const std::int64_t*>(slice->block->values(0));
          sum += std::accumulate(keys + slice->rows.begin, keys + slice->rows.end, std::int64_t{0});
        }
      });
    }
  }
  EXPECT_EQ(sum, kSegments * kRowsEach * ((kSegments * kRowsEach) - 1) / 2);
}

TEST_F(Motions, AnOwnersFailureReachesItsReader) {
  exchanges.back().drop(kHold);
  EXPECT_THAT([&] { readings(Motion::kGather); },
              testing::ThrowsMessage<duckdb::IOException>(testing::HasSubstr("Segment 2 cannot serve")));
}

class UnansweredTransport : public Transport {
 public:
  [[nodiscard]] int segment() const override { return 0; }
  [[nodiscard]] int segment_count() const override { return 6; }
  [[nodiscard]] int segments_on_machine() const override { return 6; }
  void start(TransportHandlers /*handlers*/) override {}
  void send(int to, Lane /*lane*/, Bytes /*message*/) override { asked.push_back(to); }
  void stop() override {}

  std::vector<int> asked;
};

TEST(FetchWindow, AsksForMoreOnlyAsRepliesAreTaken) {
  UnansweredTransport transport;
  FetchWindow window(transport, kQuery, 1, {{1, {}}, {2, {}}, {3, {}}, {4, {}}, {5, {}}}, 2);
  window.refill();
  window.deliver({.reply = {.lane = 0, .next_cursor = 1}, .blocks = Bytes(8, 0)});
  window.deliver({.reply = {.lane = 1}, .blocks = Bytes(8, 0)});
  EXPECT_EQ(transport.asked, (std::vector{1, 2}));
  ASSERT_TRUE(window.try_take());
  EXPECT_EQ(transport.asked, (std::vector{1, 2, 3}));
  ASSERT_TRUE(window.try_take());
  EXPECT_FALSE(window.try_take());
  EXPECT_EQ(transport.asked, (std::vector{1, 2, 3, 4}));
}

TEST(FetchWindow, WakesABlockedReaderOnceForAReplyTheEndOrACancel) {
  UnansweredTransport transport;
  FetchWindow window(transport, kQuery, 1, {{1, {}}}, 2);
  window.refill();
  Cancellation cancellation;
  int wakes = 0;
  FetchWindow::Delivery delivery;
  const auto poll = [&] { return window.poll(delivery, [&] { ++wakes; }, cancellation); };

  ASSERT_EQ(poll(), Polled::kBlocked);
  window.deliver({.reply = {.next_cursor = 1}, .blocks = Bytes(8, 0)});
  EXPECT_EQ(wakes, 1);
  EXPECT_EQ(poll(), Polled::kRows);

  ASSERT_EQ(poll(), Polled::kBlocked);
  window.wake();
  window.wake();
  EXPECT_EQ(wakes, 2);

  ASSERT_EQ(poll(), Polled::kBlocked);
  window.deliver({});
  EXPECT_EQ(wakes, 3);
  EXPECT_EQ(poll(), Polled::kEnd);

  cancellation.set();
  EXPECT_THROW(poll(), duckdb::InterruptException);
}

}  // namespace
}  // namespace merganser
