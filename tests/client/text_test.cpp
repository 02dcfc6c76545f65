// What is done to SQL text before DuckDB sees it.
#include <gmock/gmock.h>

#include "client/settings/setting_table.h"
#include "client/sql/dialect.h"
#include "merganser/error.h"
#include "merganser/script.h"

namespace merganser {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Script, SplitsOnlyAtSemicolonsThatEndStatements) {
  EXPECT_THAT(
      split_statements("\xEF\xBB\xBF a ';''' ;; b \";\" -- ;\n c; /* ; /* ; */ ; */ E'\\';'; $x$;$$;$x$ $1; -- end"),
      ElementsAre("a ';'''", "b \";\" -- ;\n c", "E'\\';'", "$x$;$$;$x$ $1"));
  EXPECT_THAT(split_statements("a; 'open; b"), ElementsAre("a", "'open; b"));
  EXPECT_THAT(split_statements(" ; -- nothing"), IsEmpty());
}

TEST(Script, KnowsWhenAStatementIsComplete) {
  EXPECT_TRUE(ends_in_complete_statement("SELECT '\\'; -- done"));
  for (const char* text : {"", "SELECT 1", "SELECT ';", "SELECT 1; /* ;", "SELECT $$;", "SELECT 1 -- ;"}) {
    EXPECT_FALSE(ends_in_complete_statement(text)) << text;
  }
}

TEST(Dialect, TakesOutDistributedBy) {
  const PlainSql plain = to_plain_sql(R"(CREATE TABLE t distributed BY (a, "b""c") AS FROM u)");
  EXPECT_THAT(plain.distributed_by, ElementsAre("a", "b\"c"));
  EXPECT_EQ(plain.text, "CREATE TABLE t " + std::string(26, ' ') + " AS FROM u");
  EXPECT_THAT(to_plain_sql("SELECT 'DISTRIBUTED BY (a)'").distributed_by, IsEmpty());
  for (const std::string clause : {"a", "()", "(a,)", "(a + 1)", "(a", ""}) {
    EXPECT_THROW(static_cast<void>(to_plain_sql("CREATE TABLE t DISTRIBUTED BY " + clause)), SqlError) << clause;
  }
}

TEST(SettingTable, EveryDefaultReadsBackAsPrinted) {
  for (const SettingDefinition& setting : setting_definitions()) {
    Settings settings;
    setting.assign(setting.print({}), settings);
    EXPECT_EQ(setting.print(settings), setting.print({})) << setting.name;
  }
}

TEST(SettingTable, ReadsSizesAndSpecialValues) {
  Settings settings;
  find_setting("MAX_BROADCAST_BYTES")->assign(" 1.5 KiB", settings);
  find_setting("target_partition_bytes")->assign("1B", settings);
  find_setting("full_outer_rewrite_threshold")->assign("-1", settings);
  find_setting("link_bandwidth")->assign("125MB", settings);
  find_setting("debug_fault_stage")->assign("2", settings);
  EXPECT_EQ(settings.policy.max_broadcast_bytes, 1536);
  EXPECT_EQ(settings.policy.target_partition_bytes, 1);
  EXPECT_EQ(settings.policy.full_outer_rewrite_threshold, -1);
  EXPECT_EQ(settings.link_bandwidth, 125e6);
  EXPECT_EQ(settings.debug_fault_stage, 2);
  find_setting("link_bandwidth")->assign("auto", settings);
  EXPECT_EQ(settings.link_bandwidth, std::nullopt);
}

TEST(SettingTable, RefusesBadValuesByName) {
  const std::vector<std::pair<std::string, std::string>> bad = {
      {"adaptive_join", "maybe"},       {"switch_factor", "0.9"},        {"switch_factor", "nan"},
      {"estimate_scale", "0"},          {"max_broadcast_bytes", "-1"},   {"max_broadcast_bytes", "MiB"},
      {"max_broadcast_bytes", "1 ton"}, {"target_partition_bytes", "0"}, {"feedback_timeout_ms", "1.5"},
      {"planned_motion", ""},           {"debug_fault_stage", "0"},      {"full_outer_rewrite_threshold", "-2"}};
  for (const auto& setting : bad) {
    Settings settings;
    EXPECT_THAT([&] { find_setting(setting.first)->assign(setting.second, settings); },
                testing::ThrowsMessage<UsageError>(HasSubstr(setting.first)));
  }
}

}  // namespace
}  // namespace merganser
