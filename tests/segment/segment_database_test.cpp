#include <gtest/gtest.h>

#include <format>
#include <thread>

#include "cluster/dispatcher.h"
#include "duck/setting_change.h"

namespace merganser {
namespace {

TEST(SegmentSettings, ACancelCostsNoSegmentAChange) {
  // Each fails unless the one before it was made.
  std::vector<SessionChange> changes = {"CREATE TABLE t0 (i INT)"};
  for (int i = 0; i < 200; ++i) changes.emplace_back(std::format("ALTER TABLE t{} RENAME TO t{}", i, i + 1));
  Dispatcher dispatcher(make_in_process_transports(3), 1);
  {
    const std::jthread canceller([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        dispatcher.cancel(1);
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
    });
    dispatcher.cancel(1);
    EXPECT_THROW(dispatcher.run({.query = 1}, changes, {}), duckdb::InterruptException);
  }
  EXPECT_NO_THROW(dispatcher.run({.query = 2}, changes, {}));
}

TEST(SegmentSettings, ResetTouchesOnlyTheSettingThatItNames) {
  const ScratchFolder folder(std::filesystem::temp_directory_path());
  SegmentDatabase database(0, {.memory_bytes = 500 << 20, .cores = 3});
  const auto values = [&] {
    return database.run("SELECT concat_ws(' ', current_setting('threads'), current_setting('memory_limit'))")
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
  EXPECT_EQ(Path(database.memory().spill_folder()).parent_path(), folder.path());

  for (const char* name : {kSpillSetting, kThreadsSetting, kMemorySetting}) {
    changes.emplace_back(setting_change(name, std::nullopt));
  }
  database.catch_up(0, changes);
  EXPECT_EQ(values(), "3 400.0 MiB");
  EXPECT_NE(Path(database.memory().spill_folder()).parent_path(), folder.path());
}

}  // namespace
}  // namespace merganser
