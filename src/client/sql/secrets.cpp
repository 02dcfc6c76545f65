#include "client/sql/secrets.h"

#include <algorithm>
#include <array>
#include <span>

#include "client/sql/tokens.h"
#include "duck/sql_text.h"
#include "duck/urls.h"

namespace merganser {
namespace {

using Tokens = std::span<const Token>;

constexpr std::string_view kHidden = "***";
// A shorter value would match parts of a message's own words.
constexpr std::size_t kShortestSecret = 4;

bool mentions(const Token& token, std::initializer_list<std::string_view> parts) {
  const std::string text = lower_case(token.text);
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string::npos; });
}

bool names_a_secret(const Token& token) {
  return mentions(token, {"secret", "passw", "token", "key_id", "access_key", "account_key", "encryption_key",
                          "parquet_key", "footer_key", "credential", "connection_string", "http_headers"});
}

// There a word such as "token" is likely a column, and the values are the user's data.
bool is_about_rows(Tokens tokens) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"select", "from", "with", "values", "table", "view", "insert", "update",
                                       "delete", "merge", "copy", "describe", "pivot"});
  const auto end = std::ranges::find_if(tokens, names_a_secret);
  return std::any_of(tokens.begin(), end, [&](const Token& token) {
    return std::ranges::any_of(kWords, [&](std::string_view word) { return token.is(word); });
  });
}

// A lost quote turns a secret into words, so every word counts as a value unless it stands where an option's name does.
std::vector<std::string_view> secret_values(Tokens tokens) {
  std::vector<std::string_view> values;
  if (std::ranges::none_of(tokens, names_a_secret)) {
    return values;
  }
  const bool has_rows = is_about_rows(tokens);
  bool values_have_begun = false;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const Token& before = tokens[i - 1];
    if (token.kind == Token::Kind::kSymbol) {
      values_have_begun |= token.is("(") || token.is("=");
    } else if (has_rows) {
      // Parquet's encryption key is the one secret that a query can hold.
      if (i > 1 && mentions(tokens[i - 2], {"footer_key_value"})) {
        values.push_back(token.text);
      }
    } else if (token.kind != Token::Kind::kWord || (values_have_begun && !before.is("(") && !before.is(",") &&
                                                    !before.is("type") && !before.is("provider"))) {
      values.push_back(token.text);
    } else {
      values_have_begun |= token.is("to");
    }
  }
  return values;
}

void hide(std::string& message, std::string_view value) {
  const std::size_t first = value.find_first_not_of("'\"$");
  if (first == std::string_view::npos) {
    return;
  }
  value = value.substr(first, value.find_last_not_of("'\"$") - first + 1);
  for (std::size_t at = 0; value.size() >= kShortestSecret && (at = message.find(value, at)) != std::string::npos;
       at += kHidden.size()) {
    message.replace(at, value.size(), kHidden);
  }
}

}  // namespace

std::string without_secrets(std::string message, std::string_view statement) {
  const std::vector<std::string_view> values = secret_values(tokenize(statement));
  // DuckDB quotes a part of the statement, which may start or end inside a secret.
  if (!values.empty() || without_url_keys(std::string(statement)) != statement) {
    message.resize(std::min(message.size(), message.find("\n\nLINE ")));
  }
  for (const std::string_view value : values) {
    hide(message, value);
  }
  return without_url_keys(message);
}

std::string shown_sql(std::string_view statement, const std::vector<Token>& tokens) {
  std::string shown;
  std::size_t copied = 0;
  for (const std::string_view value : secret_values(tokens)) {
    const auto start = static_cast<std::size_t>(value.begin() - statement.begin());
    shown.append(statement.substr(copied, start - copied)).append(kHidden);
    copied = start + value.size();
  }
  return without_url_keys(shown.append(statement.substr(copied)));
}

}  // namespace merganser
