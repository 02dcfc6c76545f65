// A change to the session that every segment must make too.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

namespace merganser {

struct SettingChange {
  std::string name{};                  // in lower case, and never an alias
  std::uint8_t scope = 0;              // DuckDB's SetScope
  std::optional<std::string> value{};  // a serialised DuckDB value; nothing for RESET

  void fields(auto& io) { io(name, scope, value); }
  bool operator==(const SettingChange&) const = default;
};

// The text is a LOAD or a secret's statement, with literal values. It is run, and never looked into or shown.
using SessionChange = std::variant<std::string, SettingChange>;

}  // namespace merganser
