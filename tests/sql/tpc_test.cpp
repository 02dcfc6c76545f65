// TPC-H and TPC-DS at a small scale. Rows are compared in order: at this scale no ORDER BY leaves a tie.
#include <gmock/gmock.h>

#include <cstdlib>
#include <map>

#include "sql/mpi_batch.h"
#include "sql/strategies.h"
#include "support/files.h"
#include "support/reference.h"
#include "support/session.h"

namespace merganser::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::Not;

constexpr int kTpchQueries = 22, kTpcdsQueries = 99;

class Suite {
 public:
  explicit Suite(const std::string& name) {
    const char* root = std::getenv("MERGANSER_TPC_DIR");
    if (root == nullptr) {
      throw std::runtime_error("MERGANSER_TPC_DIR is not set. Run the tests through ./dev run.");
    }
    folder_ = fs::path(root) / name;
    for (const std::string& view : views()) {
      reference_.define(view);
    }
  }

  [[nodiscard]] std::vector<std::string> views() const {
    std::vector<std::string> views;
    for (const fs::path& file : sorted_files(folder_ / "data")) {
      views.push_back(parquet_view(file.stem(), file));
    }
    return views;
  }

  [[nodiscard]] std::string query(int number) const {
    return read_file(folder_ / "queries" / ((number < 10 ? "0" : "") + std::to_string(number) + ".sql"));
  }

  void expect_right(int number, const Answer& actual, const Profile& profile) {
    if (!answers_.contains(number)) {
      answers_[number] = reference_.run(query(number));
    }
    const auto fault = difference(answers_[number], actual, Order::kSame);
    EXPECT_FALSE(fault) << *fault;
    EXPECT_THAT(profile.single_segment_operators, Each(Not(ContainsRegex("join|JOIN|cross|CROSS"))));
  }

  void check(int number, int segments, const SettingValues& settings) {
    SCOPED_TRACE(std::to_string(segments) + " segments, after " + settings.text());
    Session& session = sessions_.try_emplace(segments, segments, threads_for(segments), folder_ / "data").first->second;
    const Answer actual = session.run(query(number), settings);
    expect_right(number, actual, session.profile());
  }

  void check_on_mpi(int queries, int ranks, const std::vector<SettingValues>& strategies) {
    MpiBatch batch;
    for (const std::string& view : views()) {
      batch.add_statement(view);
    }
    for (const SettingValues& settings : strategies) {
      for (int number = 1; number <= queries; ++number) {
        batch.add_query(query(number), settings);
      }
    }
    int index = 0;
    std::size_t joins = 0;
    for (const auto& [answer, profile] : batch.run(ranks)) {
      const int number = (index % queries) + 1;
      SCOPED_TRACE("query " + std::to_string(number) + ", after " + strategies[index++ / queries].text());
      expect_right(number, answer, profile);
      joins += profile.joins.size();
    }
    EXPECT_GT(joins, 2 * index) << "Too few joins ran on the segments";
  }

 private:
  fs::path folder_;
  Reference reference_;
  std::map<int, Answer> answers_;
  std::map<int, Session> sessions_;
};

class Tpc : public ::testing::TestWithParam<int> {
 protected:
  static void TearDownTestSuite() { open().reset(); }
  static Suite& suite(const std::string& name) { return open() ? *open() : open().emplace(name); }

 private:
  static std::optional<Suite>& open() {
    static std::optional<Suite> suite;
    return suite;
  }
};

class Tpch : public Tpc {};
class Tpcds : public Tpc {};

TEST_P(Tpch, MatchesDuckDBUnderEveryStrategy) {
  for (const int segments : {1, 3, 8}) {
    for (const SettingValues& settings : every_strategy(segments)) {
      suite("tpch").check(GetParam(), segments, settings);
    }
  }
}

// Every strategy for every query would take too long, so each query takes its turn of them.
TEST_P(Tpcds, MatchesDuckDB) {
  const int number = GetParam();
  const auto in_turn = [&](int segments, int offset) {
    const std::vector<SettingValues> all = every_strategy(segments);
    suite("tpcds").check(number, segments, all[static_cast<std::size_t>(number + offset) % all.size()]);
  };
  in_turn(1, 0);
  suite("tpcds").check(number, 3, planned("redistribute"));
  suite("tpcds").check(number, 3, planned("broadcast") | adapt_by_cost());
  in_turn(3, 0);
  in_turn(8, 5);
}

INSTANTIATE_TEST_SUITE_P(Sql, Tpch, ::testing::Range(1, kTpchQueries + 1), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Sql, Tpcds, ::testing::Range(1, kTpcdsQueries + 1), ::testing::PrintToStringParamName());

TEST(TpcOnMpi, TpchMatchesDuckDB) { Suite("tpch").check_on_mpi(kTpchQueries, 2, motion_strategies()); }

TEST(TpcOnMpi, TpcdsMatchesDuckDB) { Suite("tpcds").check_on_mpi(kTpcdsQueries, 2, {{}, adapt_by_cost()}); }

}  // namespace
}  // namespace merganser::testing
