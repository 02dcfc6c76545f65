// A connection to segments in this process, as tests use it.
#pragma once

#include <filesystem>
#include <string>

#include "merganser/connection.h"
#include "profile/profile.h"
#include "support/answer.h"
#include "support/setting_values.h"

namespace merganser::testing {

class Session {
 public:
  Session(int segments, int threads, const std::filesystem::path& data = {});

  // Throws if the statement fails.
  void execute(const std::string& sql);

  // Runs under steady() and `settings`, and no others.
  [[nodiscard]] Answer run(const std::string& sql, const SettingValues& settings = {});

  // Of the last statement, read back from its JSON.
  [[nodiscard]] Profile profile() const;
  [[nodiscard]] std::string profile_text() const;

 private:
  Connection connection_;
  SettingValues current_;
};

}  // namespace merganser::testing
