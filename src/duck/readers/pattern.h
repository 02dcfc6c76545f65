// A regular expression that ignores letter case. It runs on the RE2 inside libduckdb.
#pragma once

#include <cctype>
#include <optional>
#include <string>
#include <string_view>

#include "duckdb/common/re2_regex.hpp"

namespace merganser {

class Pattern {
 public:
  explicit Pattern(const std::string& pattern) : regex_("(?i)" + pattern) {}

  [[nodiscard]] bool matches(const std::string& text) const { return duckdb_re2::RegexMatch(text, regex_); }

  // Returns where the first match in the text starts, or nothing if there is no match.
  [[nodiscard]] std::optional<std::size_t> find_in(const std::string& text) const {
    duckdb_re2::Match match;
    return duckdb_re2::RegexSearch(text, match, regex_) ? std::optional(match.position(0)) : std::nullopt;
  }

  // Returns a pattern that matches the text literally.
  [[nodiscard]] static std::string quote(std::string_view text) {
    std::string quoted;
    for (const char c : text) {
      quoted.append(std::ispunct(static_cast<unsigned char>(c)) != 0 ? "\\" : "") += c;
    }
    return quoted;
  }

 private:
  duckdb_re2::Regex regex_;
};

}  // namespace merganser
