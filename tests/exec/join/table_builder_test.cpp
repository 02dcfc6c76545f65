#include "exec/join/table_builder.h"

#include <gmock/gmock.h>

#include <format>

#include "exec/hold/hold_writer.h"
#include "join_surroundings.h"

namespace merganser {
namespace {

class BuildStep : public testing::Test, public JoinSurroundings {
 protected:
  BuildStep() { connection.Query("SET threads = 2"); }

  // `sql` yields a key and a payload, of the two `types`.
  BuildRows collect(const std::string& sql, std::uint64_t budget = UINT64_MAX) {
    const auto result = connection.Query(sql);
    if (result->HasError()) {
      result->ThrowError();
    }
    const auto hold = std::make_shared<Hold>(types, 0, memory);
    HoldWriter writer(*hold, {});
    while (const auto rows = result->Fetch()) {
      writer.append(*rows);
    }
    writer.finish();
    hold->seal();
    LocalSlices slices(hold, {Take{}});
    return collect_build_rows(context, shape, slices, budget, 2);
  }

  std::unique_ptr<JoinTable> build(BuildRows rows) { return build_table(context, shape, std::move(rows), 2); }

  [[nodiscard]] std::uint64_t table_memory_in_use() const {
    return memory.share(MemoryUse::kTable) - memory.available(MemoryUse::kTable);
  }

  Types types{LogicalType::BIGINT, LogicalType::BIGINT};
  JoinShape shape{{.keys = {{}}, .outputs = {{.from = JoinOutput::From::kBuild, .column = 1}}}, types, types, nullptr};
};

TEST_F(BuildStep, ReservesItsTableUntilItIsDroppedAndRecordsIt) {
  auto table = build(collect("SELECT range * 1000003, range FROM range(100000)"));
  EXPECT_EQ(table->row_count(), 100000U);
  EXPECT_TRUE(table->has_unique_words());
  EXPECT_GE(table->reserved_bytes(), std::uint64_t{table->row_count()} * table->layout().stride);
  EXPECT_EQ(table_memory_in_use(), table->reserved_bytes());
  EXPECT_EQ(record.counts().table_bytes, table->reserved_bytes());
  EXPECT_EQ(record.counts().tables, 1U);
  EXPECT_GT(record.counts().build_seconds, 0);
  table.reset();
  EXPECT_EQ(memory.reserved(), 0U);
}

TEST_F(BuildStep, FindsTheBoundsOfKeysThatAreNotNull) {
  const auto table = build(collect("SELECT nullif(range % 50 - 20, -20), range FROM range(40000)"));
  ASSERT_TRUE(table->key_bounds());
  EXPECT_EQ(table->key_bounds()->min, -19);
  EXPECT_EQ(table->key_bounds()->max, 29);
  EXPECT_EQ(table->index(), TableIndex::kDense);
  EXPECT_FALSE(table->has_unique_words());
  EXPECT_FALSE(build(collect("SELECT NULL::BIGINT, range FROM range(10)"))->key_bounds());
}

TEST_F(BuildStep, HashesKeysThatSpanTheWholeType) {
  const auto table = build(collect("SELECT unnest([-9223372036854775808, 9223372036854775807])::BIGINT, 0::BIGINT"));
  EXPECT_EQ(table->index(), TableIndex::kHashed);
  EXPECT_EQ(table->key_bounds()->span(), UINT64_MAX);
}

TEST_F(BuildStep, RowsShareADictionaryEntryIfTheirStringsRepeatOften) {
  types[1] = LogicalType::VARCHAR;
  const JoinShape of_text(shape.spec, types, types, nullptr);
  for (const int distinct : {10, 900}) {
    const BuildRows rows =
        collect(std::format("SELECT range, nullif(repeat('ab', range % {}), 'ab') FROM range(1000)", distinct));
    const auto table = build_table(context, of_text, rows, 2);
    const StringDictionary* dictionary = table->dictionaries().of(*table, 1, types[1], memory);
    ASSERT_NE(dictionary, nullptr);
    ASSERT_EQ(dictionary->codes.empty(), distinct == 900);
    for (std::uint32_t row = 0; row < 1000; ++row) {
      Vector stored(types[1], 1);
      table->gather(1, &row, 1, stored);
      const std::uint32_t code = dictionary->codes.empty() ? row : dictionary->codes[row];
      EXPECT_LT(code, dictionary->codes.empty() ? 1000 : distinct);
      EXPECT_EQ(dictionary->entries->data.GetValue(code).ToSQLString(), stored.GetValue(0).ToSQLString());
    }
  }
}

TEST_F(BuildStep, StopsCollectingAtItsBudget) {
  const BuildRows rows = collect("SELECT range, range FROM range(500000)", 100000 * table_bytes_per_row(shape));
  EXPECT_FALSE(rows.complete);
  EXPECT_THAT(rows.rows, testing::AllOf(testing::Gt(0U), testing::Lt(200000U)));
}

TEST_F(BuildStep, CollectsALargeSideWholeOnSeveralThreads) {
  const BuildRows rows = collect("SELECT range, range FROM range(900000)");
  EXPECT_TRUE(rows.complete);
  std::uint64_t in_slices = 0;
  for (const Slice& slice : rows.slices) {
    in_slices += slice.rows.size();
  }
  EXPECT_EQ(in_slices, 900000U);
}

TEST_F(BuildStep, KeepsNothingWhenCancelled) {
  BuildRows rows = collect("SELECT range, range FROM range(50000)");
  cancellation.set();
  EXPECT_ANY_THROW(build(std::move(rows)));
  EXPECT_EQ(memory.reserved(), 0U);
}

}  // namespace
}  // namespace merganser
