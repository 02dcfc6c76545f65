#include "server/catalog/pg_dialect.h"

#include <format>

#include "duck/sql_text.h"
#include "duckdb/main/database_manager.hpp"
#include "server/catalog/pg_definitions.h"
#include "server/sql/token_reader.h"

namespace merganser::server {
namespace {

bool is_name(const Token& token) { return token.kind == Token::Kind::kWord || token.kind == Token::Kind::kQuotedName; }

// These types turn a name into an OID, and an OID into a name.
bool is_lookup_type(const Token& token) {
  return token.is("regclass") || token.is("regtype") || token.is("regnamespace") || token.is("regproc");
}

std::optional<std::string> query_for_show(std::span<const Token> tokens, const Backend& backend) {
  TokenReader in(tokens);
  if (!in.take("show") || in.at_end()) {
    return std::nullopt;
  }
  std::string name = in.take("transaction isolation level") ? "transaction_isolation" : "";
  name = name.empty() && in.take("time zone") ? "timezone" : name;
  name = name.empty() ? lower_case(in.next().name()) : name;
  if (name == "transaction_isolation" || name == "default_transaction_isolation") {
    return "SELECT replace(current_setting('transaction_isolation'), 'snapshot', 'repeatable read') AS " + name;
  }
  if (!in.at_end() || !backend.setting(name)) {
    return std::nullopt;
  }
  return std::format("SELECT current_setting({})::VARCHAR AS {}", quote_string(name), quote_name(name));
}

// Each token has a new text, which starts as its own. What lies between tokens is kept.
class Rewriter {
 public:
  explicit Rewriter(std::span<const Token> tokens) : tokens_(tokens) {
    std::ranges::transform(tokens, std::back_inserter(texts_),
                           [](const Token& token) { return std::string(token.text); });
  }

  // Any name is accepted for the database, so `database.schema.table` must do without it.
  void drop_database_name(Backend& backend) {
    const std::string database = lower_case(backend.login().database);
    for (std::size_t i = 0; i + 4 < tokens_.size(); ++i) {
      const bool fits =
          is_name(tokens_[i]) && is(i + 1, ".") && is_name(tokens_[i + 2]) && is(i + 3, ".") && !is(i - 1, ".");
      if (fits && lower_case(tokens_[i].name()) == database &&
          !duckdb::DatabaseManager::Get(backend.session().context()).GetDatabase(database) &&
          backend.has_schema(tokens_[i + 2].name())) {
        erase(i, i + 1);
      }
    }
  }

  void rewrite_for_catalog() {
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
      if (is(i, "operator") && is(i + 1, "(") && is(i + 2, "pg_catalog")) {
        erase(i, i + 3);
        erase(closing(i + 1), closing(i + 1));
      } else if (is(i, "collate")) {
        erase(i, is(i + 2, ".") ? i + 3 : i + 1);
      } else if ((is(i, "pg_catalog") || is(i, "information_schema")) && is(i + 1, ".") && is(i + 3, "(")) {
        erase(i, i + 1);
      } else if (is(i, "~")) {
        match_anywhere(is(i + 1, ")") ? i + 2 : i + 1);
      } else if (is(i, ":") && is(i + 1, ":")) {
        rewrite_postfix_cast(i);
      } else if (is(i, ")") && is(opening(i) - 1, "cast")) {
        rewrite_cast(opening(i) - 1, i);
      } else if ((is(i, "typreceive") || is(i, "typsend")) && is(i + 3, "0")) {
        texts_[i + 3] = "'-'";  // They hold a function's name, and 0 stands for none.
      } else if (is(i, "json_build_object")) {
        texts_[i] = "json_object";
      } else if (is(i, "pg_get_keywords") && is(i + 1, "(")) {
        erase(i + 1, i + 2);
      } else if (tokens_[i].text.starts_with("'{") && tokens_[i].text.ends_with("}'")) {
        texts_[i] = std::format("'[{}]'", tokens_[i].text.substr(2, tokens_[i].text.size() - 4));
      }
    }
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
      text.append(i == 0 ? "" : std::string_view(tokens_[i - 1].text.end(), tokens_[i].text.begin())).append(texts_[i]);
    }
    return text;
  }

 private:
  // A place before the first token wraps around, and is past the last.
  [[nodiscard]] bool is(std::size_t i, std::string_view word) const {
    return i < tokens_.size() && tokens_[i].is(word);
  }

  void erase(std::size_t first, std::size_t last) {
    for (std::size_t i = first; i <= last && i < texts_.size(); ++i) {
      texts_[i].clear();
    }
  }

  // Both return the number of tokens if the parenthesis has no partner.
  [[nodiscard]] std::size_t closing(std::size_t i) const { return partner(i, 1); }
  [[nodiscard]] std::size_t opening(std::size_t i) const { return partner(i, SIZE_MAX); }
  [[nodiscard]] std::size_t partner(std::size_t i, std::size_t step) const {
    for (int depth = 0; i < tokens_.size(); i += step) {
      depth += (is(i, "(") ? 1 : 0) - (is(i, ")") ? 1 : 0);
      if (depth == 0) {
        return i;
      }
    }
    return tokens_.size();
  }

  // PostgreSQL's ~ looks for the pattern anywhere, and DuckDB's matches the whole text.
  void match_anywhere(std::size_t i) {
    if (i < tokens_.size() && tokens_[i].kind == Token::Kind::kString) {
      texts_[i] = std::format(" ('.*(?:' || {} || ').*')", texts_[i]);
    }
  }

  // The first token of the operand whose last token is at `i`.
  [[nodiscard]] std::size_t operand_start(std::size_t i) const {
    while (i < tokens_.size()) {
      if (is(i, ")")) {
        i = opening(i);
        const bool is_call =
            i - 1 < tokens_.size() && is_name(tokens_[i - 1]) && tokens_[i - 1].text.end() == tokens_[i].text.begin();
        i -= is_call ? 1 : 0;
      }
      if (!is(i - 1, ".") && !(is(i - 1, ":") && is(i - 2, ":"))) {
        return is(i - 1, "$") ? i - 1 : i;
      }
      i -= is(i - 1, ".") ? 2U : 3U;
    }
    return 0;
  }

  // Returns the place of the type's own name.
  std::size_t rename_type(std::size_t i) {
    if (is(i, "pg_catalog") && is(i + 1, ".")) {
      erase(i, i + 1);
      i += 2;
    }
    if (is(i, "oid")) {
      texts_[i] = "UINTEGER";
    } else if (is(i, "name") || (i < tokens_.size() && tokens_[i].text == "\"char\"")) {
      texts_[i] = "VARCHAR";
    }
    return i;
  }

  [[nodiscard]] std::string lookup_function(std::size_t first, std::size_t last, std::size_t type) const {
    const bool is_text = tokens_[first].kind == Token::Kind::kString || is(first, "$") || is(last, "text") ||
                         is(first, "pg_get_serial_sequence") || is(first + 2, "pg_get_serial_sequence");
    return std::format("{}_{}", is_text ? "to" : "name_of", lower_case(tokens_[type].text));
  }

  void rewrite_postfix_cast(std::size_t colons) {
    const std::size_t type = rename_type(colons + 2);
    if (colons > 0 && type < tokens_.size() && is_lookup_type(tokens_[type])) {
      const std::size_t first = operand_start(colons - 1);
      texts_[first].insert(0, lookup_function(first, colons - 1, type) + '(');
      erase(colons, type);
      texts_[type] = ")";
    }
  }

  void rewrite_cast(std::size_t cast, std::size_t end) {
    const std::size_t as = is(end - 2, ".") ? end - 4 : end - 2;
    if (is(as, "as") && is_lookup_type(tokens_[rename_type(as + 1)])) {
      texts_[cast] = lookup_function(cast + 2, as - 1, end - 1);
      erase(as, end - 1);
    }
  }

  std::span<const Token> tokens_;
  std::vector<std::string> texts_;
};

}  // namespace

bool reads_pg_catalog(std::span<const Token> tokens) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const bool is_prefixed = tokens[i].kind == Token::Kind::kWord && lower_case(tokens[i].text.substr(0, 3)) == "pg_";
    const bool is_cast = i > 0 && tokens[i - 1].is(":") && is_lookup_type(tokens[i]);
    if (is_cast || (is_prefixed && (tokens[i].is("pg_catalog") || pg_view(lower_case(tokens[i].text))))) {
      return true;
    }
  }
  return false;
}

std::string to_duckdb_dialect(std::span<const Token> tokens, Backend& backend) {
  if (std::optional<std::string> query = query_for_show(tokens, backend)) {
    return *std::move(query);
  }
  Rewriter rewriter(tokens);
  rewriter.drop_database_name(backend);
  if (reads_pg_catalog(tokens)) {
    rewriter.rewrite_for_catalog();
  }
  return rewriter.text();
}

}  // namespace merganser::server
