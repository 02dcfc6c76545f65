// SQL text as tokens. DuckDB's own tokenizer does not say where a token ends or that a string is left open.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace merganser {

struct Token {
  enum class Kind : std::uint8_t {
    kWord,
    kQuotedName,
    kString,
    kSymbol,    // one character
    kUnclosed,  // a string, name or comment that runs to the end of the text
  };

  Kind kind;
  std::string_view text;  // within the text given, with its quotes

  // Whether this is the symbol, or the word in any letter case. Give words in lower case.
  [[nodiscard]] bool is(std::string_view word_or_symbol) const;
  // Of a word or a quoted name.
  [[nodiscard]] std::string name() const;
};

// Leaves out white space and comments.
[[nodiscard]] std::vector<Token> tokenize(std::string_view sql);

// One statement and its tokens, which point into the same text.
struct StatementText {
  std::string_view text{};
  std::vector<Token> tokens{};
};

// Cuts a script at its semicolons. Each statement runs from its first token to its last.
[[nodiscard]] std::vector<StatementText> statements_of(std::string_view script);

}  // namespace merganser
