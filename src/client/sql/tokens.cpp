#include "client/sql/tokens.h"

#include <algorithm>

#include "duck/sql_text.h"

namespace merganser {
namespace {

constexpr std::size_t kOpen = std::string_view::npos;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

// Each of these gives the length of what `rest` starts with, or kOpen.

std::size_t quoted_length(std::string_view rest, std::size_t quote_at, bool backslash_escapes) {
  const char quote = rest[quote_at];
  for (std::size_t i = quote_at + 1; i < rest.size(); ++i) {
    const bool doubled = rest[i] == quote && i + 1 < rest.size() && rest[i + 1] == quote;
    if (doubled || (backslash_escapes && rest[i] == '\\')) {
      ++i;
    } else if (rest[i] == quote) {
      return i + 1;
    }
  }
  return kOpen;
}

std::size_t block_comment_length(std::string_view rest) {
  int depth = 0;
  for (std::size_t i = 0; i + 1 < rest.size(); ++i) {
    if (rest.substr(i, 2) == "/*") {
      ++depth;
      ++i;
    } else if (rest.substr(i, 2) == "*/") {
      if (--depth == 0) {
        return i + 2;
      }
      ++i;
    }
  }
  return kOpen;
}

std::size_t blank_length(std::string_view rest) {
  if (rest.starts_with("--")) {
    return std::min(rest.find_first_of("\r\n"), rest.size());
  }
  if (rest.starts_with("/*")) {
    return block_comment_length(rest);
  }
  if (rest.starts_with(kByteOrderMark)) {
    return kByteOrderMark.size();
  }
  return std::min(rest.find_first_not_of(" \t\r\n\f"), rest.size());
}

// "$tag$" or "$$", if `rest` starts with one.
std::string_view dollar_tag(std::string_view rest) {
  if (rest.size() < 2 || rest[0] != '$' || is_digit(rest[1])) {
    return {};
  }
  std::size_t end = 1;
  while (end < rest.size() && is_word_character(rest[end])) {
    ++end;
  }
  return end < rest.size() && rest[end] == '$' ? rest.substr(0, end + 1) : std::string_view();
}

Token read_token(std::string_view rest) {
  const auto token = [&](Token::Kind kind, std::size_t length) {
    return Token{length == kOpen ? Token::Kind::kUnclosed : kind, rest.substr(0, length)};
  };
  if (rest[0] == '\'' || rest[0] == '"') {
    return token(rest[0] == '"' ? Token::Kind::kQuotedName : Token::Kind::kString, quoted_length(rest, 0, false));
  }
  if (rest.starts_with("e'") || rest.starts_with("E'")) {
    return token(Token::Kind::kString, quoted_length(rest, 1, true));
  }
  if (const std::string_view tag = dollar_tag(rest); !tag.empty()) {
    const std::size_t closing = rest.find(tag, tag.size());
    return token(Token::Kind::kString, closing == kOpen ? kOpen : closing + tag.size());
  }
  if (!is_word_character(rest[0])) {
    return token(Token::Kind::kSymbol, 1);
  }
  std::size_t length = 1;
  while (length < rest.size() && (is_word_character(rest[length]) || rest[length] == '$')) {
    ++length;
  }
  return token(Token::Kind::kWord, length);
}

}  // namespace

bool Token::is(std::string_view word_or_symbol) const {
  return (kind == Kind::kWord || kind == Kind::kSymbol) && text.size() == word_or_symbol.size() &&
         lower_case(text) == word_or_symbol;
}

std::string Token::name() const {
  if (kind != Kind::kQuotedName) {
    return std::string(text);
  }
  std::string unquoted;
  for (std::size_t i = 1; i + 1 < text.size(); i += text[i] == '"' ? 2U : 1U) {
    unquoted += text[i];
  }
  return unquoted;
}

std::vector<Token> tokenize(std::string_view sql) {
  std::vector<Token> tokens;
  while (!sql.empty()) {
    std::size_t length = blank_length(sql);
    if (length == 0 || length == kOpen) {
      tokens.push_back(length == 0 ? read_token(sql) : Token{Token::Kind::kUnclosed, sql});
      length = tokens.back().text.size();
    }
    sql.remove_prefix(length);
  }
  return tokens;
}

std::vector<StatementText> statements_of(std::string_view script) {
  const std::vector<Token> tokens = tokenize(script);
  std::vector<StatementText> statements;
  for (auto first = tokens.begin(); first != tokens.end();) {
    const auto end = std::find_if(first, tokens.end(), [](const Token& token) { return token.is(";"); });
    if (end == first) {
      ++first;
      continue;
    }
    statements.push_back({.text = {first->text.begin(), std::prev(end)->text.end()}, .tokens = {first, end}});
    first = end;
  }
  return statements;
}

}  // namespace merganser
