// Reads a statement's tokens from left to right.
#pragma once

#include <optional>
#include <span>

#include "client/sql/tokens.h"

namespace merganser::server {

// What does not find what it needs throws a PgError.
class TokenReader {
 public:
  explicit TokenReader(std::span<const Token> tokens) : rest_(tokens) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::span<const Token> rest() const { return rest_; }
  [[nodiscard]] bool sees(std::string_view word) const { return !at_end() && rest_[0].is(word); }
  // Takes the words or symbols if all of them come next. They are given in lower case, with spaces between.
  bool take(std::string_view words);
  void expect(std::string_view words);
  void expect_end() const;
  const Token& next();
  // In lower case, unless it is quoted.
  std::string name();
  // A string's or name's content, or a word or number. Takes nothing if something else comes next.
  std::optional<std::string> take_literal();
  // Takes what is in parentheses, and returns the tokens between them.
  std::span<const Token> parenthesized();
  [[noreturn]] void fail() const;

 private:
  std::span<const Token> rest_;
};

[[nodiscard]] std::string_view text_of(std::span<const Token> tokens);

}  // namespace merganser::server
