#include "server/sql/token_reader.h"

#include <format>
#include <ranges>

#include "duck/sql_text.h"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/parser.hpp"
#include "server/wire/pg_error.h"

namespace merganser::server {

std::string_view text_of(std::span<const Token> tokens) {
  return tokens.empty() ? std::string_view() : std::string_view(tokens.front().text.begin(), tokens.back().text.end());
}

bool TokenReader::take(std::string_view words) {
  std::size_t count = 0;
  for (const auto word : std::views::split(words, ' ')) {
    if (count == rest_.size() || !rest_[count].is({word.begin(), word.end()})) {
      return false;
    }
    ++count;
  }
  rest_ = rest_.subspan(count);
  return true;
}

void TokenReader::fail() const {
  throw PgError(kSyntaxError, at_end() ? "syntax error at end of input"
                                       : std::format("syntax error at or near \"{}\"", rest_[0].text));
}

void TokenReader::expect(std::string_view words) {
  if (!take(words)) {
    fail();
  }
}

void TokenReader::expect_end() const {
  if (!at_end()) {
    fail();
  }
}

const Token& TokenReader::next() {
  if (at_end()) {
    fail();
  }
  return std::exchange(rest_, rest_.subspan(1))[0];
}

std::string TokenReader::name() {
  if (at_end() || (rest_[0].kind != Token::Kind::kWord && rest_[0].kind != Token::Kind::kQuotedName)) {
    fail();
  }
  const Token& token = next();
  return token.kind == Token::Kind::kWord ? lower_case(token.text) : token.name();
}

std::optional<std::string> TokenReader::take_literal() {
  if (at_end() || rest_[0].kind == Token::Kind::kSymbol || rest_[0].kind == Token::Kind::kUnclosed) {
    return std::nullopt;
  }
  const Token& token = next();
  if (token.kind != Token::Kind::kString) {
    return token.name();
  }
  return duckdb::Parser::ParseExpressionList(std::string(token.text))
      .at(0)
      ->Cast<duckdb::ConstantExpression>()
      .value.ToString();
}

std::span<const Token> TokenReader::parenthesized() {
  expect("(");
  const std::span<const Token> inside = rest_;
  for (std::size_t depth = 1; depth > 0;) {
    const Token& token = next();
    depth += token.is("(") ? 1U : 0U;
    depth -= token.is(")") ? 1U : 0U;
  }
  return inside.first(inside.size() - rest_.size() - 1);
}

}  // namespace merganser::server
