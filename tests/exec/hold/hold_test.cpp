#include <gmock/gmock.h>

#include "duckdb/main/connection.hpp"
#include "duckdb/main/database.hpp"
#include "exec/hold/hold_writer.h"
#include "exec/hold/nested_codec.h"

namespace merganser {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Lines = std::vector<std::string>;

void append_lines(const DataChunk& rows, Lines& lines) {
  for (idx_t row = 0; row < rows.size(); ++row) {
    std::string& line = lines.emplace_back();
    for (const Vector& column : rows.data) {
      line += column.GetValue(row).ToSQLString() + "|";
    }
  }
}

class Holds : public testing::Test {
 protected:
  Holds() {
    connection.Query("SET threads = 1; SET memory_limit = '16MiB'; SET temp_directory = '" + testing::TempDir() + "'");
  }

  // Fills `lines`, if given, with the rows as text.
  std::shared_ptr<Hold> hold_of(const std::string& sql, const HoldSpec& spec, Lines* lines = nullptr) {
    const auto result = connection.SendQuery(sql);
    if (result->HasError()) {
      result->ThrowError();
    }
    auto hold = std::make_shared<Hold>(result->types, 0, memory);
    HoldWriter writer(*hold, spec);
    while (const auto rows = result->Fetch()) {
      if (lines != nullptr) {
        append_lines(*rows, *lines);
      }
      writer.append(*rows);
    }
    writer.finish();
    hold->seal();
    return hold;
  }

  duckdb::DuckDB database{nullptr};
  duckdb::Connection connection{database};
  SegmentMemory segment_memory{*database.instance};
  MemoryBudget memory{segment_memory};
};

void read_cut(const Hold& hold, RowRange rows, Lines& lines) {
  Bytes bytes;
  hold.cut(0, rows, bytes);
  DataChunk chunk;
  chunk.Initialize(duckdb::Allocator::DefaultAllocator(), hold.types());
  const Slice all{.block = Block::open(bytes, hold.widths(), nullptr), .rows = {.begin = 0, .end = rows.size()}};
  read_batch(all, chunk.ColumnCount(), chunk);
  append_lines(chunk, lines);
}

TEST_F(Holds, EveryTypeSurvivesAnyCutInMemoryAndOnDisk) {
  const std::string sql = "SELECT * FROM test_all_types(), range(3)";
  for (const bool spilled : {false, true}) {
    memory.force_spill(spilled);
    Lines written;
    const auto hold = hold_of(sql, {}, &written);
    ASSERT_EQ(hold->block_count(), 1U);
    EXPECT_EQ(hold->sizes().memory_bytes == 0, spilled);
    for (std::uint32_t cut = 0; cut <= 9; ++cut) {
      Lines read;
      read_cut(*hold, {.begin = 0, .end = cut}, read);
      read_cut(*hold, {.begin = cut, .end = 9}, read);
      ASSERT_EQ(read, written) << "cut at " << cut;
    }
  }
}

TEST_F(Holds, SortingByBucketKeepsEachRowWhole) {
  Lines written;
  const auto hold = hold_of("SELECT range, repeat('x', range % 20), nullif([range], [7]) FROM range(500)",
                            {.keys = {{.column = 0}}, .bucketing = Bucketing::kForRouting}, &written);
  Lines read;
  read_cut(*hold, {.begin = 0, .end = 500}, read);
  EXPECT_NE(read, written);
  std::ranges::sort(read);
  std::ranges::sort(written);
  EXPECT_EQ(read, written);
}

TEST_F(Holds, SpillWhatExceedsTheirShareAndGiveBackTheRest) {
  auto hold = hold_of("FROM range(1000000)", {});
  const adapt::Sizes sizes = hold->sizes();
  EXPECT_GT(sizes.memory_bytes, 0U);
  EXPECT_LE(sizes.memory_bytes, memory.reserved());
  EXPECT_LE(memory.reserved(), memory.share(MemoryUse::kHold));
  EXPECT_EQ(memory.usage().spilled_bytes, sizes.wire_bytes - sizes.memory_bytes);
  hold.reset();
  EXPECT_EQ(memory.reserved(), 0U);
}

TEST_F(Holds, ADamagedBlockIsRefused) {
  const auto hold = hold_of("SELECT range, range::VARCHAR FROM range(10)", {});
  Bytes sound;
  const std::size_t offsets = hold->cut(0, {.begin = 0, .end = 10}, sound).sections(1).values;
  const std::vector<std::pair<std::size_t, const char*>> damages{{0, "unknown version"},
                                                                 {4, "cut short"},
                                                                 {8, "number of columns"},
                                                                 {12, "wrong width"},
                                                                 {32, "cut short"},
                                                                 {offsets, "outside its heap"},
                                                                 {offsets + 20, "outside its heap"},
                                                                 {offsets + 40, "outside its heap"}};
  for (const auto& [at, complaint] : damages) {
    Bytes bytes = sound;
    bytes[at] = 0xFF;
    EXPECT_THAT([&] { Block::open(bytes, hold->widths(), nullptr); }, ThrowsMessage<DecodeError>(HasSubstr(complaint)))
        << "byte " << at;
  }
  for (std::size_t size = 0; size < sound.size(); ++size) {
    EXPECT_THROW(Block::open(ByteSpan(sound).first(size), hold->widths(), nullptr), DecodeError) << size;
  }
}

TEST(NestedValues, MustFillTheirBytesExactly) {
  const auto decode = [](const Bytes& bytes) {
    Vector column(LogicalType::LIST(LogicalType::TINYINT));
    decode_nested(bytes, column, 0);
    return column.GetValue(0).ToString();
  };
  EXPECT_EQ(decode({1, 2, 0, 0, 0, 1, 42, 0}), "[42, NULL]");
  EXPECT_THROW(decode({1, 2, 0, 0, 0, 1, 42}), DecodeError);
  EXPECT_THROW(decode({1, 2, 0, 0, 0, 1, 42, 0, 0}), DecodeError);
  EXPECT_THROW(decode({1, 255, 255, 255, 255, 0}), DecodeError);
}

}  // namespace
}  // namespace merganser
