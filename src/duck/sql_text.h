// Writing users' text into SQL, where it stays text.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace merganser {

[[nodiscard]] std::string quote_string(std::string_view text);
[[nodiscard]] std::string quote_name(std::string_view name);
// What DuckDB's readers, which take patterns, expand to this one file. The second is a literal.
[[nodiscard]] std::string pattern_of_path(std::string_view path);
[[nodiscard]] std::string quote_path(std::string_view path);
// The one path that a pattern can match, if it has no wildcard but those that quote_path() escapes.
[[nodiscard]] std::optional<std::string> only_match_of(std::string_view pattern);

[[nodiscard]] std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
// ASCII only, as SQL compares names.
[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] std::string_view trim(std::string_view text);

}  // namespace merganser
