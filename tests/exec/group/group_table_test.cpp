#include "exec/group/group_table.h"

#include <gmock/gmock.h>

#include "duck/aggregate_binding.h"
#include "duckdb/main/connection.hpp"
#include "duckdb/main/database.hpp"

namespace merganser {
namespace {

// The input has an integer key, a string key, and a value. The table keeps one aggregate of the value.
class Grouping : public testing::Test {
 protected:
  static constexpr const char* kRows =
      "SELECT nullif(range % 211, 7) AS a, nullif(repeat('x', range % 19) || (range % 11), '0') AS b, "
      "nullif(range, 5) AS v FROM range(100000)";

  GroupShape shape_of(const std::string& function, bool states_are_plain) {
    std::vector<GroupShape::Call> calls;
    connection.context->RunFunctionInTransaction([&] {
      Expressions value = expression_list(duckdb::make_uniq<duckdb::BoundReferenceExpression>(LogicalType::BIGINT, 2));
      calls.push_back({.aggregate = duckdb::unique_ptr_cast<Expression, duckdb::BoundAggregateExpression>(
                           bind_aggregate(*connection.context, function, std::move(value)))});
    });
    return {{LogicalType::BIGINT, LogicalType::VARCHAR}, std::move(calls), states_are_plain};
  }

  void add(GroupTable& table, const std::string& condition) {
    const auto rows = connection.Query(std::format("FROM ({}) WHERE {}", kRows, condition));
    while (const auto chunk = rows->Fetch()) {
      table.add_input(*chunk);
    }
  }

  static void for_each_batch(const GroupTable& table, const Types& types,
                             const std::function<void(RowRange, DataChunk&)>& visit) {
    for (std::uint32_t first = 0; first < table.size(); first += kBatchRows) {
      DataChunk chunk;
      chunk.Initialize(duckdb::Allocator::DefaultAllocator(), types);
      visit({.begin = first, .end = std::min<std::uint32_t>(first + kBatchRows, table.size())}, chunk);
    }
  }

  static void add_lines(DataChunk& rows, std::multiset<std::string>& lines) {
    for (idx_t row = 0; row < rows.size(); ++row) {
      lines.insert(std::format("{} {} {}", rows.GetValue(0, row).ToString(), rows.GetValue(1, row).ToString(),
                               rows.GetValue(2, row).ToString()));
    }
  }

  void expect_groups(GroupTable& table, const GroupShape& shape) {
    const duckdb::BoundAggregateExpression& call = *shape.calls[0].aggregate;
    std::multiset<std::string> expected;
    const auto rows =
        connection.Query(std::format("SELECT a, b, {}(v) FROM ({}) GROUP BY a, b", call.function.name, kRows));
    while (const auto chunk = rows->Fetch()) {
      add_lines(*chunk, expected);
    }
    std::multiset<std::string> found;
    for_each_batch(table, {LogicalType::BIGINT, LogicalType::VARCHAR, call.return_type},
                   [&](RowRange groups, DataChunk& out) {
                     table.read_final(groups, out);
                     add_lines(out, found);
                   });
    EXPECT_GT(found.size(), 16 * kBatchRows);
    EXPECT_TRUE(found == expected);
  }

  duckdb::DuckDB database{nullptr};
  duckdb::Connection connection{database};
  SegmentMemory segment_memory{*database.instance};
  MemoryBudget memory{segment_memory};
};

TEST_F(Grouping, AgreesWithDuckDbAsItGrows) {
  const GroupShape shape = shape_of("sum", /*states_are_plain=*/true);
  const auto table = std::make_unique<GroupTable>(shape, memory);
  add(*table, "true");
  expect_groups(*table, shape);
}

TEST_F(Grouping, PartialGroupsMergeIntoTheSameResult) {
  for (const auto& [function, is_plain] : {std::pair("avg", true), std::pair("median", false)}) {
    const GroupShape shape = shape_of(function, is_plain);
    const auto part = std::make_unique<GroupTable>(shape, memory);
    const auto whole = std::make_unique<GroupTable>(shape, memory);
    add(*part, "v % 2 = 0");
    add(*whole, "v % 2 = 1 OR v IS NULL");
    for_each_batch(*part, shape.partial_types, [&](RowRange groups, DataChunk& partial) {
      part->read_partial(groups, partial);
      whole->add_partial(partial);
    });
    expect_groups(*whole, shape);
  }
}

TEST_F(Grouping, ADenseTableFindsGroupsByOffsetAndRefusesKeysOutsideItsBounds) {
  GroupShape shape({LogicalType::SMALLINT}, std::move(shape_of("sum", /*states_are_plain=*/true).calls), true);
  shape.dense_key_bounds = {.min = -2, .max = 5};
  const auto table = std::make_unique<GroupTable>(shape, memory);
  ASSERT_TRUE(table->become_dense());
  const auto add_dense = [&](const std::string& values) {
    return table->add_dense_input(
        *connection.Query("SELECT k::SMALLINT, v::BIGINT FROM (" + values + ") t(k, v)")->Fetch());
  };
  EXPECT_TRUE(add_dense("VALUES (5, 1), (-2, 2), (NULL, 4), (5, 8), (0, NULL)"));
  EXPECT_FALSE(add_dense("VALUES (5, 16), (6, 32)"));
  EXPECT_FALSE(add_dense("VALUES (-3, 64)"));
  table->pack_dense_rows();
  std::string groups;
  for_each_batch(*table, {LogicalType::SMALLINT, LogicalType::HUGEINT}, [&](RowRange rows, DataChunk& out) {
    table->read_final(rows, out);
    for (idx_t row = 0; row < out.size(); ++row) {
      groups += std::format("{}:{} ", out.GetValue(0, row).ToString(), out.GetValue(1, row).ToString());
    }
  });
  EXPECT_EQ(groups, "-2:2 0:NULL 5:9 NULL:4 ");
}

TEST_F(Grouping, ClearingForgetsTheGroupsAndMayFreeTheMemory) {
  const GroupShape shape = shape_of("count", /*states_are_plain=*/true);
  const auto table = std::make_unique<GroupTable>(shape, memory);
  add(*table, "true");
  table->clear(/*frees_memory=*/false);
  EXPECT_GT(memory.reserved(), 0U);
  add(*table, "true");
  expect_groups(*table, shape);
  table->clear(/*frees_memory=*/true);
  EXPECT_EQ(table->size(), 0U);
  EXPECT_EQ(memory.reserved(), 0U);
}

}  // namespace
}  // namespace merganser
