// The executor against segments that only answer from a script.
#include "cluster/cluster_executor.h"

#include <gmock/gmock.h>

namespace merganser {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr int kScriptedSegments = 3;

// Stands for the whole network. Each segment answers a command at once.
class ScriptedSegments : public Transport {
 public:
  [[nodiscard]] int segment() const override { return 0; }
  [[nodiscard]] int segment_count() const override { return kScriptedSegments; }
  [[nodiscard]] int segments_on_machine() const override { return kScriptedSegments; }
  void start(TransportHandlers /*handlers*/) override {}
  void stop() override {}

  void send(int to, Lane /*lane*/, Bytes bytes) override {
    const Message message = decode_message(bytes);
    if (to == 0) {
      heard.push_back(message);
    }
    if (const auto* end = std::get_if<EndQuery>(&message)) {
      dispatcher->on_message(to, Usage{.query = end->query});
    }
    const auto* command = std::get_if<Command>(&message);
    if (command == nullptr) {
      return;
    }
    Done done{.query = command->query,
              .rows = 10U * (to + 1),
              .bytes = 100,
              .threads = 8U - to,
              .shared_changes_made = command->changes.first_shared + command->changes.shared.size()};
    script(to, *command, done);
    if (command->wants_summary && to != silent_segment) {
      adapt::Summary summary{
          .query = command->query, .stage = command->stage, .segment = static_cast<std::uint32_t>(to)};
      summary.add(adapt::Sizes{.rows = done.rows});
      dispatcher->on_message(to, SummaryMessage{.query = command->query, .summary = adapt::encode(summary)});
    }
    dispatcher->on_message(to, done);
  }

  [[nodiscard]] const Command& command(std::size_t index) const { return std::get<Command>(heard.at(index)); }

  Dispatcher* dispatcher = nullptr;
  std::function<void(int segment, const Command&, Done&)> script = [](int, const Command&, Done&) {};
  int silent_segment = -1;
  std::vector<Message> heard;  // by segment 0
};

class Executing : public testing::Test {
 protected:
  Executing() { segments.dispatcher = &dispatcher; }

  ScriptedSegments segments;
  Dispatcher dispatcher{segments, /*is_one_process=*/true};
  QueryChannel channel{dispatcher, {{.name = "timezone"}}};
  Cancellation cancellation;
  Exchange exchange{segments, channel.id(), cancellation};
  ClusterExecutor executor{channel,
                           exchange,
                           {.policy = {},
                            .costs = {},
                            .feedback_timeout_ms = 1,
                            .link_bandwidth = {},
                            .max_running_queries = {},
                            .debug_fault_stage = {}}};
};

TEST_F(Executing, FoldsFactsAndSummaries) {
  const StageFigures figures = executor.run({.number = 1, .wants_summary = true}).figures;
  EXPECT_TRUE(figures.is_counted);
  EXPECT_EQ(figures.rows, 60U);
  EXPECT_EQ(figures.bytes, 300U);
  ASSERT_TRUE(figures.summary);
  EXPECT_EQ(figures.summary->total.find<adapt::Sizes>()->rows, 60U);
  EXPECT_EQ(executor.cluster().threads, 6);
}

TEST_F(Executing, KeepsTheFactsWhenASummaryNeverComes) {
  segments.silent_segment = 1;
  const StageFigures figures = executor.run({.number = 1, .wants_summary = true}).figures;
  EXPECT_EQ(figures.rows, 60U);
  EXPECT_FALSE(figures.summary);
}

TEST_F(Executing, SettlesAJoinInASecondPassOverAllSegmentsMatches) {
  segments.script = [](int segment, const Command& /*command*/, Done& done) {
    done.joins = {{.join = 4, .matches = {{.bits = 1U << segment}}}, {.join = 5, .matches = {{.bits = 64}}}};
  };
  EXPECT_EQ(executor.run({.number = 1, .join_to_settle = 4}).passes.size(), 2U);
  EXPECT_FALSE(std::get<RunStage>(segments.command(0).work).settle);
  EXPECT_EQ(std::get<RunStage>(segments.command(1).work).settle->words.at(0).bits, 7U);
}

TEST_F(Executing, SendsSettingsAndReleasedHoldsOnce) {
  dispatcher.share_change("LOAD json");
  executor.release(9);
  executor.run({.number = 1});
  executor.run({.number = 2});
  EXPECT_THAT(segments.command(0).released, ElementsAre(9));
  EXPECT_EQ(segments.command(0).changes.own.size(), 1U);
  EXPECT_EQ(segments.command(0).changes.shared.size(), 1U);
  EXPECT_THAT(segments.command(1).released, IsEmpty());
  EXPECT_THAT(segments.command(1).changes.shared, IsEmpty());
  EXPECT_EQ(segments.command(1).changes.first_shared, 1U);
}

TEST_F(Executing, RepeatsASharedChangeUntilEverySegmentHasMadeIt) {
  dispatcher.share_change("LOAD json");
  segments.script = [](int segment, const Command& /*command*/, Done& done) {
    done.shared_changes_made = segment == 1 ? 0 : 1;
  };
  executor.run({.number = 1});
  executor.run({.number = 2});
  EXPECT_EQ(segments.command(1).changes.shared.size(), 1U);
}

TEST_F(Executing, AFailureCancelsItsQueryAloneAndNamesItsSegment) {
  QueryChannel other(dispatcher, {});
  segments.script = [&](int segment, const Command& command, Done& done) {
    if (segment != 2 || command.query != channel.id()) {
      return;
    }
    done.failure = {.type = static_cast<std::uint8_t>(duckdb::ExceptionType::IO), .message = "no disk"};
  };
  EXPECT_THAT([&] { executor.run({.number = 1}); },
              ThrowsMessage<duckdb::Exception>(HasSubstr("no disk (on segment 2)")));
  EXPECT_EQ(std::get<Cancel>(segments.heard.back()).query, channel.id());
  EXPECT_EQ(other.run({}, {}).facts.at(2).rows, 30U);
}

TEST_F(Executing, ACancelBeforeTheFirstStageSendsNothing) {
  channel.cancel();
  EXPECT_THROW(executor.run({.number = 1}), duckdb::InterruptException);
  EXPECT_THAT(channel.end(), IsEmpty());
  EXPECT_THAT(segments.heard, IsEmpty());
}

TEST_F(Executing, ALossThatAnotherSegmentSawFirstIsNoInterrupt) {
  segments.script = [](int segment, const Command& /*command*/, Done& done) {
    if (segment == 2) {
      done.failure = {.type = static_cast<std::uint8_t>(duckdb::ExceptionType::INTERRUPT),
                      .lost_peer = LostPeer{.segment = 1, .cause = "it died"}};
    }
  };
  EXPECT_THAT([&] { executor.run({.number = 1}); },
              ThrowsMessage<duckdb::ConnectionException>(HasSubstr("Segment 1 was lost: it died")));
  EXPECT_TRUE(dispatcher.has_failed());
}

TEST_F(Executing, ALostSegmentFailsPresentAndLaterQueries) {
  dispatcher.on_failure(1, "it froze");
  QueryChannel later(dispatcher, {});
  const auto names_the_loss = ThrowsMessage<duckdb::ConnectionException>(HasSubstr("Segment 1 was lost: it froze"));
  EXPECT_THAT([&] { executor.run({.number = 1}); }, names_the_loss);
  EXPECT_THAT([&] { later.run({}, {}); }, names_the_loss);
}

}  // namespace
}  // namespace merganser
