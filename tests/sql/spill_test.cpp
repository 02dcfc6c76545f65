#include <gmock/gmock.h>

#include "sql/scenario.h"

namespace merganser::testing {
namespace {

using ::testing::Each;
using ::testing::Le;

constexpr int kSpillSegments = 2;
constexpr std::uint64_t kLimit = std::uint64_t{64} << 20;

// `wide` is about 160 MB in memory, and little on disk.
class Spilling : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    shared().emplace(std::vector<TableSpec>{
        {"wide", "SELECT i AS id, i // 399999 AS huge, repeat('x', 380) || i AS pad FROM range(400000) t(i)", 8, 4096},
        {"narrow", "SELECT i * 2 AS id, i AS huge FROM range(300000) t(i)"}});
  }
  static void TearDownTestSuite() { shared().reset(); }

  static Profile expect_spill(const std::string& sql, const SettingValues& settings) {
    SCOPED_TRACE(settings.text() + sql);
    const SettingValues tight = set("memory_limit", std::to_string(kLimit) + "B") | no_filters() | sides_as_written();
    Profile profile = shared().value().check(kSpillSegments, sql, tight | settings);
    EXPECT_GT(profile.spilled_bytes, 0);
    EXPECT_THAT(profile.peak_memory_bytes, Each(Le(kLimit)));
    return profile;
  }

  static std::string narrow_joined(const std::string& type, const std::string& condition) {
    return "SELECT count(*), sum(hash(l.id, r.pad)) FROM narrow l " + type + " JOIN wide r ON " + condition;
  }

 private:
  static std::optional<Scenario>& shared() {
    static std::optional<Scenario> scenario;
    return scenario;
  }
};

TEST_F(Spilling, ATableLargerThanMemoryIsJoinedInPasses) {
  for (const char* motion : {"broadcast", "redistribute"}) {
    for (const char* type : {"INNER", "FULL"}) {
      EXPECT_GT(expect_spill(narrow_joined(type, "l.id = r.id"), planned(motion)).joins.at(0).passes, 1);
    }
  }
}

TEST_F(Spilling, OneKeyLargerThanMemoryIsJoinedInPieces) {
  for (const char* type : {"INNER", "FULL"}) {
    EXPECT_GT(expect_spill(narrow_joined(type, "l.huge = r.huge"), planned("redistribute")).joins.at(0).passes, 1);
  }
}

TEST_F(Spilling, AKeylessJoinOutgrowsMemory) {
  expect_spill(
      "SELECT count(*), sum(hash(l.id, r.pad)) FROM (FROM narrow WHERE id < 10) l FULL JOIN wide r ON (l.id + r.id) % "
      "7 = 0",
      {});
}

TEST_F(Spilling, TenJoinsShareOneLimit) {
  std::string columns = "l.id";
  std::string joins;
  for (int i = 0; i < 10; ++i) {
    const std::string alias = "r" + std::to_string(i);
    columns.append(", ").append(alias).append(".pad");
    joins.append(" LEFT JOIN (SELECT id % 40000 AS id, pad FROM wide WHERE id BETWEEN ")
        .append(std::to_string(i * 40000));
    joins.append(" AND ").append(std::to_string((i * 40000) + 39999)).append(") ").append(alias);
    joins.append(" ON l.id // 16 = ").append(alias).append(".id");
  }
  const std::string sql =
      "SELECT count(*), sum(hash(" + columns + ")) FROM (FROM narrow WHERE huge % 40 = 0) l" + joins;
  for (const char* motion : {"broadcast", "redistribute"}) {
    EXPECT_EQ(expect_spill(sql, planned(motion)).joins.size(), 10);
  }
}

TEST_F(Spilling, CanBeForcedAtAnySize) {
  const std::string sql =
      checksum_of("(FROM narrow WHERE id < 5000)", "FULL", "(FROM wide WHERE id < 3000)", "l.id = r.id");
  EXPECT_GT(expect_spill(sql, set("debug_force_spill", "on")).joins.at(0).passes, 1);
}

}  // namespace
}  // namespace merganser::testing
