#include "merganser/script.h"

#include <algorithm>

#include "client/sql/tokens.h"

namespace merganser {

std::vector<std::string> split_statements(std::string_view script) {
  std::vector<std::string> statements;
  for (const StatementText& statement : statements_of(script)) {
    statements.emplace_back(statement.text);
  }
  return statements;
}

std::optional<RowInsert> as_row_insert(std::string_view statement) {
  const std::vector<Token> tokens = tokenize(statement);
  const auto values = std::ranges::find_if(tokens, [](const Token& token) { return token.is("values"); });
  // A query could read the rows before it, and a conflict clause treats two equal keys in one statement differently.
  const auto depends_on_others = [](const Token& token) {
    return token.is("select") || token.is("from") || token.is("table");
  };
  if (tokens.size() < 2 || !tokens[0].is("insert") || !tokens[1].is("into") || tokens.end() - values < 3 ||
      !values[1].is("(") || std::ranges::any_of(tokens, depends_on_others)) {
    return std::nullopt;
  }
  RowInsert insert{.head = std::string(statement.substr(0, values[1].text.data() - statement.data())),
                   .pieces = {},
                   .parameters = {}};
  const char* copied = values[1].text.data();
  int depth = 0;
  for (auto token = values + 1; token != tokens.end(); ++token) {
    depth += static_cast<int>(token->is("(")) - static_cast<int>(token->is(")"));
    if ((depth == 0) != (token + 1 == tokens.end())) {
      return std::nullopt;
    }
    if (token->is("?") || token->is("$")) {
      insert.pieces.emplace_back(copied, token->text.data());
      const bool is_named =
          token->is("$") || (token[1].kind == Token::Kind::kWord && token[1].text.data() == token->text.end());
      insert.parameters.push_back(is_named ? (++token)->name() : std::to_string(insert.pieces.size()));
      copied = token->text.end();
    }
  }
  insert.pieces.emplace_back(copied, tokens.back().text.end());
  return insert;
}

bool ends_in_complete_statement(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  return !tokens.empty() && tokens.back().is(";");
}

}  // namespace merganser
