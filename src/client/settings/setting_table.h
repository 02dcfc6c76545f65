// Merganser's settings as users name and write them.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "stage/settings.h"

namespace merganser {

struct SettingDefinition {
  std::string name;
  std::string description;
  std::string accepts;
  const char* sql_type;  // of current_setting()
  // False if `text`, which is trimmed and in lower case, is not accepted.
  std::function<bool(std::string_view text, Settings& settings)> parse;
  // Text that parse() reads back as the same value.
  std::function<std::string(const Settings& settings)> print;
  bool keeps_case = false;  // parse() gets the text as it was given

  // Throws a UsageError that says what is accepted.
  void assign(std::string_view text, Settings& settings) const;
};

[[nodiscard]] std::span<const SettingDefinition> setting_definitions();
// Null if the name, in any letter case, is not one of ours.
[[nodiscard]] const SettingDefinition* find_setting(std::string_view name);

}  // namespace merganser
