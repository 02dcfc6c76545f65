#include "merganser/script.h"

#include <algorithm>

#include "client/sql/tokens.h"

namespace merganser {

std::vector<std::string> split_statements(std::string_view script) {
  const std::vector<Token> tokens = tokenize(script);
  std::vector<std::string> statements;
  for (auto first = tokens.begin(); first != tokens.end();) {
    const auto end = std::find_if(first, tokens.end(), [](const Token& token) { return token.is(";"); });
    if (end == first) {
      ++first;
      continue;
    }
    statements.emplace_back(first->text.begin(), std::prev(end)->text.end());
    first = end;
  }
  return statements;
}

bool ends_in_complete_statement(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  return !tokens.empty() && tokens.back().is(";");
}

}  // namespace merganser
