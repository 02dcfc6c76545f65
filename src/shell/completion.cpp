#include "shell/completion.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "merganser/error.h"
#include "merganser/script.h"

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
  if (is_bare) {
    return name;
  }
  std::string quoted = "\"";
  for (const char c : name) {
    quoted.append(c == '"' ? 2 : 1, c);
  }
  return quoted + '"';
}

// Returns the words and quoted names in the text, leaving out AS.
std::vector<std::string> names_in(std::string_view text) {
  std::vector<std::string> names;
  while (!text.empty()) {
    const std::size_t quote = text.front() == '"' ? 1 : 0;
    text.remove_prefix(quote);
    const auto* end = quote == 1 ? std::ranges::find(text, '"') : std::ranges::find_if_not(text, is_word_byte);
    const std::string_view name(text.begin(), end);
    if (!name.empty() && !is_word(name, "AS")) {
      names.emplace_back(name);
    }
    text.remove_prefix(std::min(text.size(), std::max<std::size_t>(name.size() + quote, 1)));
  }
  return names;
}

// Returns the tables that `qualifier` names or is an alias of. If there are none, returns the tables that the statement
// names. If it names none, returns all the tables, unless they are too many.
std::vector<std::string> tables_in_scope(const std::vector<std::string>& tables, std::string_view statement,
                                         std::string_view qualifier) {
  constexpr std::size_t kMostUnnamedTables = 30;  // Each table may have a file to open.
  const std::vector<std::string> names = names_in(statement);
  std::vector<std::string> qualified;
  std::vector<std::string> named;
  for (const std::string& table : tables) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!is_word(names[i], table)) {
        continue;
      }
      named.push_back(table);
      const bool has_alias = i + 1 < names.size() && is_word(names[i + 1], qualifier);
      if (has_alias || is_word(table, qualifier)) {
        qualified.push_back(table);
      }
    }
  }
  if (!qualified.empty()) {
    return qualified;
  }
  return named.empty() && tables.size() <= kMostUnnamedTables ? tables : named;
}

std::vector<std::string> columns_of(const std::vector<std::string>& tables, Connection& connection) {
  std::vector<std::string> columns;
  for (const std::string& table : tables) {
    try {
      std::ranges::copy(connection.column_names(table), std::back_inserter(columns));
    } catch (const Error&) {
      continue;  // A bad file harms no other table.
    }
  }
  return columns;
}

}  // namespace

Completion complete(std::string_view statement, std::string_view rest, Connection& connection) {
  if (!ends_in_complete_statement(std::string(statement) + "\n;")) {
    return {.choices = {}, .is_quoted = true};
  }
  const std::string_view typed = word_at_end(statement);
  statement.remove_suffix(typed.size());
  const std::string_view previous = word_at_end(statement.substr(0, statement.find_last_not_of(" \t\n") + 1));
  const bool wants_setting = is_word(previous, "SET") || is_word(previous, "RESET");
  const bool wants_table = is_word(previous, "FROM") || is_word(previous, "JOIN") || is_word(previous, "schema");
  const bool wants_column = statement.ends_with('.');
  const bool wants_anything = !wants_setting && !wants_table && !wants_column;
  if (typed.empty() && wants_anything) {
    return {};
  }

  std::set<std::string> choices;
  const auto offer = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (begins_with(name, typed)) {
        choices.insert(as_identifier(name));
      }
    }
  };
  try {
    const std::vector<std::string> tables = connection.table_names();
    if (wants_setting) {
      offer(connection.setting_names());
    }
    if (wants_table || wants_anything) {
      offer(tables);
    }
    if (wants_column || (wants_anything && !split_statements(statement).empty())) {
      const std::string_view qualifier = wants_column ? word_at_end(statement.substr(0, statement.size() - 1)) : "";
      const std::string whole = std::string(statement) + ' ' + std::string(rest);
      offer(columns_of(tables_in_scope(tables, whole, qualifier), connection));
    }
  } catch (const Error&) {
    choices.clear();  // The next statement will report the error.
  }
  for (const std::string_view keyword : kKeywords) {
    if (wants_anything && begins_with(keyword, typed)) {
      choices.emplace(keyword);
    }
  }
  return {.typed_bytes = typed.size(), .choices = {choices.begin(), choices.end()}};
}

}  // namespace merganser::shell
