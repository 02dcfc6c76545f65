#include "segment/segment_database.h"

#include <gtest/gtest.h>

#include "duck/setting_change.h"

namespace merganser {
namespace {

TEST(SegmentSettings, AConnectionHasOnlyItsOwnSessionsSettings) {
  SegmentDatabase database(1, {.memory_bytes = 500 << 20, .cores = 1});
  const auto zone_under = [&](const std::vector<SettingChange>& settings) {
    std::unique_ptr<SessionConnection> session = database.connect(settings);
    const std::string zone =
        run_sql(session->connection, "SELECT current_setting('TimeZone')")->GetValue(0, 0).ToString();
    database.give_back(std::move(session));
    return zone;
  };
  const std::string plain = zone_under({});
  const SettingChange tokyo = setting_change("timezone", duckdb::Value("Asia/Tokyo"), duckdb::SetScope::SESSION);
  EXPECT_EQ(zone_under({tokyo}), "Asia/Tokyo");
  EXPECT_EQ(zone_under({}), plain);
  EXPECT_EQ(zone_under({tokyo}), "Asia/Tokyo");
}

TEST(SegmentSettings, ResetTouchesOnlyTheSettingThatItNames) {
  const ScratchFolder folder(std::filesystem::temp_directory_path());
  SegmentDatabase database(0, {.memory_bytes = 500 << 20, .cores = 3});
  const auto values = [&] {
    return run_sql(database.connect({})->connection,
                   "SELECT concat_ws(' ', current_setting('threads'), current_setting('memory_limit'))")
        ->GetValue(0, 0)
        .ToString();
  };
  std::vector<SessionChange> changes = {setting_change(kSpillSetting, duckdb::Value(folder.path().string())),
                                        setting_change(kThreadsSetting, duckdb::Value(2)),
                                        setting_change(kMemorySetting, duckdb::Value("100MiB")),
                                        setting_change("max_temp_directory_size", std::nullopt),
                                        setting_change("external_threads", std::nullopt),
                                        setting_change("write_buffer_row_group_count", std::nullopt)};
  database.catch_up(0, changes);
  EXPECT_EQ(values(), "2 100.0 MiB");
  EXPECT_EQ(Path(MemoryBudget(database.memory()).spill_folder()).parent_path(), folder.path());

  for (const char* name : {kSpillSetting, kThreadsSetting, kMemorySetting}) {
    changes.emplace_back(setting_change(name, std::nullopt));
  }
  database.catch_up(0, changes);
  EXPECT_EQ(values(), "3 400.0 MiB");
  EXPECT_NE(Path(MemoryBudget(database.memory()).spill_folder()).parent_path(), folder.path());
}

}  // namespace
}  // namespace merganser
