#include "duck/sql_text.h"

#include "duckdb/common/string_util.hpp"
#include "duckdb/parser/keyword_helper.hpp"

namespace merganser {
namespace {

bool is_wildcard(char c) { return c == '*' || c == '?' || c == '['; }

}  // namespace

std::string quote_string(std::string_view text) { return duckdb::KeywordHelper::WriteQuoted(std::string(text), '\''); }

std::string quote_name(std::string_view name) { return duckdb::KeywordHelper::WriteQuoted(std::string(name), '"'); }

std::string quote_path(std::string_view path) { return quote_string(pattern_of_path(path)); }

std::string pattern_of_path(std::string_view path) {
  std::string pattern;
  for (const char c : path) {
    if (is_wildcard(c)) {
      pattern += {'[', c, ']'};
    } else {
      pattern += c;
    }
  }
  return pattern;
}

std::optional<std::string> only_match_of(std::string_view pattern) {
  std::string path;
  while (!pattern.empty()) {
    const bool is_escaped = pattern.size() > 2 && pattern[0] == '[' && is_wildcard(pattern[1]) && pattern[2] == ']';
    if (!is_escaped && is_wildcard(pattern[0])) {
      return std::nullopt;
    }
    path += pattern[is_escaped ? 1 : 0];
    pattern.remove_prefix(is_escaped ? 3 : 1);
  }
  return path;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return duckdb::StringUtil::Join(parts, parts.size(), std::string(separator), std::identity());
}

std::string lower_case(std::string_view text) { return duckdb::StringUtil::Lower(std::string(text)); }

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  if (!text.empty() && text.front() > ' ' && text.back() > ' ') {
    return text;  // as for nearly every cell of a CSV file
  }
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

}  // namespace merganser
