#include "exec/join/prober.h"

#include <gmock/gmock.h>

#include "exec/hold/hold_writer.h"
#include "join_surroundings.h"

namespace merganser {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;
using From = JoinOutput::From;

// Both sides have a key and a name. The parameter spaces the keys out, which decides between the two kinds of index.
class Probing : public testing::TestWithParam<std::int64_t>, public JoinSurroundings {
 protected:
  duckdb::unique_ptr<duckdb::MaterializedQueryResult> rows_of(const std::string& values) {
    auto rows = connection.Query(std::format("SELECT k::BIGINT * {}, name FROM ({}) t(k, name)", GetParam(), values));
    if (rows->HasError()) {
      rows->ThrowError();
    }
    return rows;
  }

  std::unique_ptr<JoinTable> table_of(const JoinShape& shape, const std::string& values) {
    const auto hold = std::make_shared<Hold>(types, 0, memory);
    HoldWriter writer(*hold, {});
    for (const auto rows = rows_of(values); const auto chunk = rows->Fetch();) {
      writer.append(*chunk);
    }
    writer.finish();
    hold->seal();
    LocalSlices slices(hold, {Take{}});
    return build_table(context, shape, collect_build_rows(context, shape, slices, UINT64_MAX, 1), 1);
  }

  // Each output row as its columns with spaces between.
  static void drain(Prober& prober, const Types& output_types, std::vector<std::string>& lines) {
    DataChunk out;
    out.Initialize(duckdb::Allocator::DefaultAllocator(), output_types);
    for (bool has_more = true; has_more; out.Reset()) {
      has_more = prober.next(out);
      for (idx_t row = 0; row < out.size(); ++row) {
        std::string& line = lines.emplace_back(out.GetValue(0, row).ToString());
        if (out.ColumnCount() > 1) {
          line.append(" ").append(out.GetValue(1, row).ToString());
        }
      }
    }
  }

  std::vector<std::string> join(JoinSpec spec, const std::string& build = kBuild) {
    if (spec.keys.empty()) {
      spec.keys = {{}};
    }
    spec.outputs = {{.from = From::kProbe, .column = 1}};
    Types output_types{LogicalType::VARCHAR};
    if (spec.type == JoinType::kMark) {
      spec.outputs.push_back({.from = From::kMark});
      output_types.emplace_back(LogicalType::BOOLEAN);
    } else if (adapt::traits(spec.type).emits_pairs) {
      spec.outputs.push_back({.from = From::kBuild, .column = 1});
      output_types.emplace_back(LogicalType::VARCHAR);
    }
    const JoinShape shape(spec, types, types, nullptr);
    table = table_of(shape, build);
    const auto prober = std::make_unique<Prober>(context, shape);
    const auto probe = rows_of(kProbe)->Fetch();
    prober->start(*table, *probe);
    std::vector<std::string> lines;
    drain(*prober, output_types, lines);
    return lines;
  }

  static constexpr const char* kProbe = "VALUES (1, 'one'), (2, 'two'), (3, 'three'), (NULL, 'null')";
  static constexpr const char* kBuild = "VALUES (1, 'a'), (2, 'b'), (2, 'c'), (4, 'd'), (NULL, 'e')";

  Types types{LogicalType::BIGINT, LogicalType::VARCHAR};
  std::unique_ptr<JoinTable> table;
};

TEST_P(Probing, AnInnerJoinGivesEveryPairAndNoNullKey) {
  EXPECT_THAT(join({}), UnorderedElementsAre("one a", "two b", "two c"));
  EXPECT_EQ(table->index(), GetParam() == 1 ? TableIndex::kDense : TableIndex::kHashed);
}

TEST_P(Probing, ANullSafeKeyMatchesNull) {
  EXPECT_THAT(join({.keys = {{.null_safe = true}}}), UnorderedElementsAre("one a", "two b", "two c", "null e"));
}

TEST_P(Probing, ALeftJoinPadsEachUnmatchedRowOnce) {
  EXPECT_THAT(join({.type = JoinType::kLeft}),
              UnorderedElementsAre("one a", "two b", "two c", "three NULL", "null NULL"));
}

TEST_P(Probing, SemiAndAntiJoinsDivideTheProbeRows) {
  EXPECT_THAT(join({.type = JoinType::kSemi}), ElementsAre("one", "two"));
  EXPECT_THAT(join({.type = JoinType::kAnti}), ElementsAre("three", "null"));
}

TEST_P(Probing, AMarkGoesByFactsAboutAllSegments) {
  const char* own_rows = "VALUES (1, 'a'), (4, 'd')";
  EXPECT_THAT(join({.type = JoinType::kMark}, own_rows),
              ElementsAre("one true", "two false", "three false", "null NULL"));
  EXPECT_THAT(join({.type = JoinType::kMark, .build_has_null_key = true}, own_rows),
              ElementsAre("one true", "two NULL", "three NULL", "null NULL"));
}

TEST_P(Probing, ASingleJoinRefusesASecondMatch) { EXPECT_THROW(join({.type = JoinType::kSingle}), duckdb::Exception); }

TEST_P(Probing, ARightJoinFlagsTheBuildRowsThatMatched) {
  join({.type = JoinType::kRight});
  int flagged = 0;
  for (std::uint32_t row = 0; row < table->row_count(); ++row) {
    flagged += table->is_matched(row) ? 1 : 0;
  }
  EXPECT_EQ(flagged, 3);
}

TEST_P(Probing, OneKeysMatchesMayFillSeveralBatches) {
  const std::vector<std::string> lines =
      join({}, "SELECT 2, range::VARCHAR FROM range(5000) UNION ALL VALUES (9, 'z')");
  EXPECT_EQ(std::set(lines.begin(), lines.end()).size(), 5000U);
  EXPECT_EQ(lines.size(), 5000U);
}

TEST_P(Probing, ARowIsUnmatchedOnlyIfNoPieceMatchedIt) {
  const JoinShape shape({.type = JoinType::kAnti, .keys = {{}}, .outputs = {{.from = From::kProbe, .column = 1}}},
                        types, types, nullptr);
  const auto prober = std::make_unique<Prober>(context, shape);
  const auto probe = rows_of(kProbe)->Fetch();
  Batch<std::uint8_t> matched{};
  std::vector<std::string> lines;
  for (const bool is_last : {false, true}) {
    table = table_of(shape, is_last ? "VALUES (3, 'b'), (7, 'c')" : "VALUES (1, 'a'), (8, 'd')");
    prober->start_piece(*table, *probe, matched.data(), is_last);
    drain(*prober, {LogicalType::VARCHAR}, lines);
  }
  EXPECT_THAT(lines, ElementsAre("two", "null"));
}

INSTANTIATE_TEST_SUITE_P(DenseAndSparseKeys, Probing, testing::Values(1, 1'000'000'007));

}  // namespace
}  // namespace merganser
