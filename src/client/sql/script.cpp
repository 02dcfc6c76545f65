#include "merganser/script.h"

#include "client/sql/tokens.h"

namespace merganser {

std::vector<std::string> split_statements(std::string_view script) {
  std::vector<std::string> statements;
  for (const StatementText& statement : statements_of(script)) {
    statements.emplace_back(statement.text);
  }
  return statements;
}

bool ends_in_complete_statement(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  return !tokens.empty() && tokens.back().is(";");
}

}  // namespace merganser
