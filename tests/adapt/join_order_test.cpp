#include <gmock/gmock.h>

#include <random>

#include "adapt/aggregate_early.h"
#include "adapt/order_search.h"
#include "adapt/pictures.h"
#include "adapt/reorder_joins.h"
#include "adapt/summary.h"

namespace merganser::adapt {
namespace {

KeySketch sketch_of(std::uint64_t first, std::uint64_t values, std::uint64_t repeats) {
  KeySketch sketch;
  for (std::uint64_t i = 0; i < values * repeats; ++i) {
    sketch.add(hash_of(first + (i % values) + 1));
  }
  return sketch;
}

TEST(KeySketch, CountsDistinctValuesToWithinThreeStandardErrors) {
  for (const std::uint64_t values : {1, 10, 1000, 6000, 300'000}) {
    const auto expected = static_cast<double>(values);
    EXPECT_NEAR(sketch_of(0, values, 3).distinct(), expected, 0.07 * expected);
  }
  EXPECT_EQ(KeySketch().distinct(), 0);
  EXPECT_EQ(sketch_of(0, 50'000, 1).distinct(), 50'000);
}

TEST(KeySketch, FoldsToTheSketchOfAllRowsAndSurvivesTheWire) {
  Summary summary;
  summary.add(KeySketches{{sketch_of(0, 500, 2)}});
  Summary other;
  other.add(KeySketches{{sketch_of(500, 700, 2)}});
  summary.fold(decode_summary(encode(other)));
  EXPECT_EQ(summary.find<KeySketches>()->columns.at(0), sketch_of(0, 1200, 2));

  KeySketches cut_short{{KeySketch()}};
  Bytes bytes = wire::encode(cut_short);
  bytes[sizeof(std::uint64_t)] = 1;
  EXPECT_THROW(static_cast<void>(wire::decode<KeySketches>(bytes)), DecodeError);
}

TEST(KeySpread, OverlapIsHighOnlyForTheSameHeavyKey) {
  const auto with_heavy_key = [](std::uint64_t key) {
    KeySketch sketch = sketch_of(10, 10'000, 1);
    sketch.fold(sketch_of(key, 1, 10'000));
    return KeySpread(sketch);
  };
  EXPECT_NEAR(with_heavy_key(1).overlap(with_heavy_key(1)), 0.25, 0.02);
  EXPECT_LT(with_heavy_key(1).overlap(with_heavy_key(2)), 0.001);
}

GraphKey key_of(std::initializer_list<std::pair<InputId, double>> members) {
  GraphKey key;
  for (const auto& [input, distinct] : members) {
    key.members.push_back({.input = input, .distinct = distinct});
  }
  return key;
}

JoinOrder left_deep(InputId inputs) {
  JoinOrder order;
  std::uint32_t top = order.add({.input = 0});
  for (InputId input = 1; input < inputs; ++input) {
    top = order.add({.probe = top, .build = order.add({.input = input})});
  }
  return order;
}

std::string text_of(const JoinOrder& order) { return order_text(order, std::vector<std::string>{"a", "b", "c"}); }

// a and b multiply each other, and c matches few rows of b.
OrderEvidence dead_end(double scale) {
  return {
      .graph = {.inputs = {{.rows = 2e6 * scale}, {.rows = 16e6 * scale}, {.rows = 100 * scale}},
                .keys = {key_of({{0, 1e5 * scale}, {1, 1e5 * scale}}), key_of({{1, 2e5 * scale}, {2, 100 * scale}})}}};
}

TEST(ReorderJoins, JoinsTheSelectiveInputFirst) {
  const OrderVerdict verdict = reorder_joins({}, dead_end(1), left_deep(3));
  EXPECT_TRUE(verdict.changed);
  EXPECT_EQ(text_of(verdict.order), "(a (b c))");
  EXPECT_FALSE(reorder_joins({}, dead_end(1), verdict.order).changed);
}

TEST(ReorderJoins, LeavesThePlanInsideTheDeadZone) {
  EXPECT_EQ(text_of(reorder_joins({.reorder_factor = 1e6}, dead_end(1), left_deep(3)).order), "((a b) c)");
  EXPECT_EQ(text_of(reorder_joins({}, dead_end(1e-4), left_deep(3)).order), "((a b) c)");
}

TEST(AggregateEarly, GroupsSidesThatMultiplyAndLeavesUniqueOnes) {
  OrderEvidence evidence{.graph = {.inputs = {{.rows = 1e7}, {.rows = 1e7}},
                                   .keys = {key_of({{0, 1e4}, {1, 1e4}})},
                                   .grouping = GraphGrouping{.counts_rows = true}}};
  const auto decide = [&] { return aggregate_early({}, evidence, reorder_joins({}, evidence, left_deep(2))); };
  EXPECT_THAT(text_of(decide().order), ::testing::HasSubstr("["));
  evidence.graph.keys = {key_of({{0, 1e7}, {1, 1e7}})};
  EXPECT_FALSE(decide().changed);
}

// Connected, with cycles and attachments. An attachment needs the input that its key reads.
JoinGraph random_graph(std::mt19937_64& random, InputId inputs) {
  constexpr std::array kTypes{JoinType::kInner, JoinType::kInner, JoinType::kInner, JoinType::kLeft,
                              JoinType::kSemi,  JoinType::kAnti,  JoinType::kMark};
  const auto number = [&] { return static_cast<double>(std::uint64_t{1} << (random() % 24)); };
  JoinGraph graph{.inputs = {{.rows = number()}}};
  std::vector<InputId> core{0};
  for (InputId id = 1; id < inputs; ++id) {
    GraphInput input{.type = kTypes.at(random() % kTypes.size()), .rows = number()};
    for (std::uint64_t keys = 1 + (random() % 2); keys > 0; --keys) {
      const InputId partner = core[random() % core.size()];
      graph.keys.push_back(key_of({{partner, number()}, {id, number()}}));
      if (input.is_attachment()) {
        input.needs.set(partner);
      }
    }
    if (!input.is_attachment()) {
      core.push_back(id);
    }
    graph.inputs.push_back(input);
  }
  return graph;
}

void expect_valid(const JoinGraph& graph, const JoinOrder& order) {
  std::vector<InputSet> below;
  for (const JoinOrder::Node& node : order.nodes) {
    below.push_back(node.input ? only_input(*node.input) : below[node.probe] | below[node.build]);
    if (node.input) {
      continue;
    }
    EXPECT_TRUE(std::ranges::any_of(graph.keys, [&](const GraphKey& key) {
      const auto has = [&](std::uint32_t side, std::size_t member) { return below[side][key.members[member].input]; };
      return (has(node.probe, 0) && has(node.build, 1)) || (has(node.probe, 1) && has(node.build, 0));
    }));
    for (const auto& [side, other] : {std::pair(node.probe, node.build), std::pair(node.build, node.probe)}) {
      const std::optional<InputId> leaf = order.nodes[side].input;
      if (!leaf || !graph.inputs[*leaf].is_attachment()) {
        continue;
      }
      const GraphInput& attachment = graph.inputs[*leaf];
      EXPECT_TRUE(includes(below[other], attachment.needs));
      EXPECT_EQ(node.type, side == node.build ? attachment.type : swapped(attachment.type));
      EXPECT_TRUE(side == node.build || traits(node.type).can_swap);
    }
  }
  EXPECT_EQ(below.back().count(), graph.inputs.size());
  EXPECT_EQ(order.nodes.size(), (2 * graph.inputs.size()) - 1);
}

TEST(OrderSearch, EveryOrderJoinsEachInputOnceByAKeyAndAfterWhatItNeeds) {
  std::mt19937_64 random(1);
  for (InputId round = 0; round < 200; ++round) {
    const JoinGraph graph = random_graph(random, 2 + (round % 20));
    const JoinOrder drawn = random_order(graph, round + 1);
    expect_valid(graph, drawn);
    expect_valid(graph, reorder_joins({}, {.graph = graph}, drawn).order);
  }
}

}  // namespace
}  // namespace merganser::adapt
