#include "client/sql/dialect.h"

#include <algorithm>
#include <span>

#include "client/sql/tokens.h"
#include "duck/sql_text.h"
#include "merganser/error.h"

namespace merganser {
namespace {

using Tokens = std::span<const Token>;

std::size_t offset_of(const Token& token, std::string_view statement) {
  return static_cast<std::size_t>(token.text.data() - statement.data());
}

// From DISTRIBUTED to the end of the statement, if the clause is there outside any brackets.
Tokens find_clause(Tokens tokens) {
  int depth = 0;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    depth += static_cast<int>(tokens[i].is("(")) - static_cast<int>(tokens[i].is(")"));
    // In INSERT INTO distributed BY NAME, the word names a table.
    const bool is_name = i > 0 && (tokens[i - 1].is("into") || tokens[i - 1].is(".") || tokens[i - 1].is("as"));
    if (depth == 0 && !is_name && tokens[i].is("distributed") && tokens[i + 1].is("by")) {
      return tokens.subspan(i);
    }
  }
  return {};
}

// Returns the clause's closing bracket.
const Token& read_key_columns(Tokens clause, std::vector<std::string>& columns) {
  for (std::size_t i = 2; i + 2 < clause.size() && clause[i].is(i == 2 ? "(" : ","); i += 2) {
    const Token& name = clause[i + 1];
    if (name.kind != Token::Kind::kWord && name.kind != Token::Kind::kQuotedName) {
      break;
    }
    columns.push_back(name.name());
    if (clause[i + 2].is(")")) {
      return clause[i + 2];
    }
  }
  throw SqlError("Parser Error: DISTRIBUTED BY takes column names in brackets, as in DISTRIBUTED BY (id, day)");
}

// Returns null unless the statement starts with CREATE [OR REPLACE] PERSISTENT, and makes a view or a macro.
const Token* find_persistent(Tokens tokens) {
  const std::size_t place = tokens.size() > 2 && tokens[1].is("or") ? 3 : 1;
  if (tokens.size() < place + 2 || !tokens[0].is("create") || !tokens[place].is("persistent")) {
    return nullptr;
  }
  const Token& kind = tokens[place + 1];
  return kind.is("view") || kind.is("recursive") || kind.is("macro") || kind.is("function") ? &tokens[place] : nullptr;
}

bool sets_something_on(Tokens tokens) {
  return tokens.size() >= 4 && (tokens.front().is("set") || tokens.front().is("pragma")) && tokens.back().is("on") &&
         (tokens[tokens.size() - 2].is("=") || tokens[tokens.size() - 2].is("to"));
}

}  // namespace

PlainSql to_plain_sql(std::string_view statement, const std::vector<Token>& tokens) {
  if (statement.find('\0') != std::string_view::npos) {
    throw SqlError("Parser Error: The statement holds a zero byte. Is it UTF-16? SQL must be UTF-8.");
  }
  PlainSql plain{.text = std::string(statement), .distributed_by = {}};
  if (sets_something_on(tokens)) {
    plain.text.replace(offset_of(tokens.back(), statement), tokens.back().text.size(), "'on'");
  } else if (const Token* word = find_persistent(tokens)) {
    plain.is_persistent = true;
    plain.text.replace(offset_of(*word, statement), word->text.size(), word->text.size(), ' ');
  } else if (const Tokens clause = find_clause(tokens); !clause.empty()) {
    const std::size_t start = offset_of(clause.front(), statement);
    const std::size_t length = offset_of(read_key_columns(clause, plain.distributed_by), statement) + 1 - start;
    // Spaces keep the positions that DuckDB's errors point at.
    std::ranges::replace_if(std::span(plain.text).subspan(start, length), [](char c) { return c != '\n'; }, ' ');
  }
  return plain;
}

}  // namespace merganser
