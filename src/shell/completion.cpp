#include "shell/completion.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "merganser/error.h"

namespace merganser::shell {
namespace {

constexpr auto kKeywords = std::to_array<std::string_view>(
    {"ANALYZE", "BETWEEN", "CREATE", "DESCRIBE", "DISTINCT", "DISTRIBUTED", "DROP",  "EXISTS",
     "EXPLAIN", "FROM",    "GROUP",  "HAVING",   "JOIN",     "LIMIT",       "ORDER", "RESET",
     "SELECT",  "TABLE",   "UNION",  "USING",    "VIEW",     "WHERE"});

bool is_word_byte(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || byte >= 0x80;
}

std::string_view word_at_end(std::string_view text) {
  const auto before = std::find_if_not(text.rbegin(), text.rend(), is_word_byte);
  return {before.base(), text.end()};
}

bool begins_with(std::string_view name, std::string_view prefix) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length is passed
  return name.size() >= prefix.size() && strncasecmp(name.data(), prefix.data(), prefix.size()) == 0;
}

bool is_word(std::string_view word, std::string_view keyword) {
  return word.size() == keyword.size() && begins_with(word, keyword);
}

std::string as_identifier(const std::string& name) {
  const bool is_bare = std::ranges::all_of(name, is_word_byte) && name.find_first_of("0123456789") != 0 &&
                       std::ranges::none_of(kKeywords, [&](std::string_view word) { return is_word(name, word); });
  if (is_bare) return name;
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

Completion complete(std::string_view statement, Connection& connection) {
  const std::string_view typed = word_at_end(statement);
  statement.remove_suffix(typed.size());
  const std::string_view previous = word_at_end(statement.substr(0, statement.find_last_not_of(" \t\n") + 1));
  const bool wants_setting = is_word(previous, "SET") || is_word(previous, "RESET");
  const bool wants_table = is_word(previous, "FROM") || is_word(previous, "JOIN");

  Completion completion{.typed_bytes = typed.size(), .choices = {}};
  if (typed.empty() && !wants_setting && !wants_table) return completion;
  try {
    for (const std::string& name : wants_setting ? connection.setting_names() : connection.table_names()) {
      if (begins_with(name, typed)) completion.choices.push_back(wants_setting ? name : as_identifier(name));
    }
  } catch (const Error&) {
    return completion;  // the next statement will report it
  }
  if (wants_setting || wants_table) return completion;
  for (const std::string_view keyword : kKeywords) {
    if (begins_with(keyword, typed)) completion.choices.emplace_back(keyword);
  }
  return completion;
}

}  // namespace merganser::shell
