#include "server/sql/command.h"

#include <charconv>

#include "duck/sql_text.h"
#include "server/session/pg_settings.h"

namespace merganser::server {
namespace {

bool is_any_of(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.is(word); });
}

std::string upper_case_of(const Token& token) { return duckdb::StringUtil::Upper(std::string(token.text)); }

TransactionModes read_modes(TokenReader& in) {
  TransactionModes modes;
  while (!in.at_end()) {
    if (in.take("isolation level")) {
      modes.isolation = in.take("serializable") ? "serializable" : in.name() + ' ';
      *modes.isolation += modes.isolation->ends_with(' ') ? in.name() : "";
    } else if (in.take("read only")) {
      modes.is_read_only = true;
    } else if (in.take("read write")) {
      modes.is_read_only = false;
    } else if (!in.take(",") && !in.take("deferrable") && !in.take("not deferrable")) {
      in.fail();
    }
  }
  return modes;
}

void skip_transaction_word(TokenReader& in) { static_cast<void>(in.take("transaction") || in.take("work")); }

Command read_end(TokenReader& in, bool commits) {
  skip_transaction_word(in);
  if (in.take("to")) {
    throw PgError(kNotSupported, "A transaction can only be rolled back whole, and not to a savepoint");
  }
  in.take("and no chain");
  in.expect_end();
  return {.action = EndTransaction{commits}, .tag = commits ? "COMMIT" : "ROLLBACK"};
}

// Returns nothing for what DuckDB must see to: another setting, or a value that is an expression.
std::optional<Command> read_set(TokenReader in) {
  if (const bool is_for_session = in.take("session characteristics as transaction");
      is_for_session || in.take("transaction")) {
    return Command{.action = SetTransaction{read_modes(in), is_for_session}, .tag = "SET"};
  }
  const bool is_local = !in.take("session") && in.take("local");
  SetSetting set{.name = "timezone", .value = std::nullopt, .is_local = is_local};
  if (in.take("names")) {
    set.name = "client_encoding";
  } else if (!in.take("time zone")) {
    set.name = lower_case(in.next().name());
    if (!PgSettings::covers(set.name) || !(in.take("=") || in.take("to"))) {
      return std::nullopt;
    }
  }
  if (!in.take("default") && !in.take("local")) {
    std::vector<std::string> parts;
    do {
      const std::string sign = in.take("-") ? "-" : "";
      const bool is_quoted_name = !in.at_end() && in.rest()[0].kind == Token::Kind::kQuotedName;
      const std::optional<std::string> part = in.take_literal();
      if (!part) {
        return std::nullopt;
      }
      parts.push_back(is_quoted_name && set.name == "search_path" ? quote_name(*part) : sign + *part);
    } while (in.take(","));
    set.value = join(parts, set.name == "search_path" ? "," : ", ");
  }
  return in.at_end() ? std::optional(Command{.action = set, .tag = "SET"}) : std::nullopt;
}

std::optional<Command> read_reset(TokenReader in) {
  if (in.take("all") || in.take("session authorization") || in.take("role")) {
    const bool is_all = (in.rest().data() - 1)->is("all");
    return is_all ? Command{.action = ResetAll(), .tag = "RESET"} : Command{.action = Ignored(), .tag = "RESET"};
  }
  const std::string name = in.take("time zone") ? "timezone" : lower_case(in.next().name());
  if (!in.at_end() || !PgSettings::covers(name)) {
    return std::nullopt;
  }
  return Command{.action = SetSetting{.name = name, .value = std::nullopt}, .tag = "RESET"};
}

Command read_declare(TokenReader& in) {
  DeclareCursor cursor{.name = in.name()};
  while (!in.take("cursor")) {
    if (in.take("binary")) {
      cursor.is_binary = true;
    } else if (!in.take("no scroll") && !in.take("scroll") && !in.take("insensitive") && !in.take("asensitive")) {
      in.fail();
    }
  }
  cursor.outlives_transaction = !in.take("without hold") && in.take("with hold");
  in.expect("for");
  return {.action = cursor, .sql = text_of(in.rest()), .tag = "DECLARE CURSOR"};
}

Command read_fetch(TokenReader& in, bool only_moves) {
  if (!in.at_end() && is_any_of(in.rest()[0], {"prior", "first", "last", "absolute", "relative", "backward", "-"})) {
    throw PgError("55000", "A cursor only moves forward, by a number of rows");
  }
  FetchRows fetch{.cursor = {}, .only_moves = only_moves};
  static_cast<void>(in.take("next") || in.take("forward"));
  const std::string_view count = in.rest().size() > 1 ? in.rest()[0].text : "";
  if (in.take("all")) {
    fetch.most_rows = RowFeed::kAllRows;
  } else if (!count.empty() && std::from_chars(count.begin(), count.end(), fetch.most_rows).ptr == count.end()) {
    in.next();
  }
  static_cast<void>(in.take("from") || in.take("in"));
  fetch.cursor = in.name();
  in.expect_end();
  return {.action = fetch, .tag = only_moves ? "MOVE" : "FETCH", .may_return_rows = !only_moves};
}

std::optional<std::string> read_name_or_all(TokenReader& in) {
  std::optional<std::string> name = in.take("all") ? std::nullopt : std::optional(in.name());
  in.expect_end();
  return name;
}

std::optional<Command> read_transaction_command(TokenReader in) {
  if (in.take("begin") || in.take("start transaction")) {
    skip_transaction_word(in);
    return Command{.action = Begin{read_modes(in)}, .tag = "BEGIN"};
  }
  if (const bool commits = in.take("commit") || in.take("end"); commits || in.take("rollback") || in.take("abort")) {
    return read_end(in, commits);
  }
  if (const bool is_new = in.take("savepoint"); is_new || in.take("release")) {
    return Command{.action = Savepoint(), .tag = is_new ? "SAVEPOINT" : "RELEASE"};
  }
  return std::nullopt;
}

std::optional<Command> read_session_command(TokenReader in) {
  if (in.take("set")) {
    return read_set(in);
  }
  if (in.take("reset")) {
    return read_reset(in);
  }
  if (in.take("discard all")) {
    return Command{.action = DiscardAll(), .tag = "DISCARD ALL"};
  }
  if (in.take("unlisten")) {
    return Command{.action = Ignored(), .tag = "UNLISTEN"};
  }
  if (in.take("deallocate prepare") || in.take("deallocate")) {
    const std::optional<std::string> name = read_name_or_all(in);
    return Command{.action = Deallocate{name}, .tag = name ? "DEALLOCATE" : "DEALLOCATE ALL"};
  }
  if (in.take("close")) {
    return Command{.action = CloseCursor{read_name_or_all(in)}, .tag = "CLOSE CURSOR"};
  }
  if (in.take("declare")) {
    return read_declare(in);
  }
  if (const bool only_moves = in.take("move"); only_moves || in.take("fetch")) {
    return read_fetch(in, only_moves);
  }
  if (in.take("listen") || in.take("notify") || in.take("grant") || in.take("revoke") || in.take("lock")) {
    throw PgError(kNotSupported, "Merganser has no " + upper_case_of(*(in.rest().data() - 1)));
  }
  return std::nullopt;
}

// The tokens that no parentheses enclose.
std::vector<Token> outermost_of(std::span<const Token> tokens) {
  std::vector<Token> outermost;
  int depth = 0;
  for (const Token& token : tokens) {
    depth += token.is("(") ? 1 : 0;
    if (depth == 0) {
      outermost.push_back(token);
    }
    depth -= token.is(")") ? 1 : 0;
  }
  return outermost;
}

Command read_plain(std::span<const Token> tokens) {
  Command command{.sql = text_of(tokens), .tag = "SELECT", .may_return_rows = true};
  const std::vector<Token> words = outermost_of(tokens);
  const auto find_any = [&](std::initializer_list<std::string_view> wanted) {
    return std::ranges::find_if(words, [&](const Token& word) { return is_any_of(word, wanted); });
  };
  const auto verb =
      tokens[0].is("with") ? find_any({"select", "from", "insert", "update", "delete", "merge"}) : words.begin();
  if (tokens[0].is("(") || verb == words.end() ||
      is_any_of(*verb, {"select", "from", "values", "table", "describe", "desc", "summarize", "pivot", "unpivot"})) {
    return command;
  }
  command.tag = verb->is("truncate") ? "TRUNCATE TABLE" : upper_case_of(*verb);
  if (is_any_of(*verb, {"create", "drop", "alter"})) {
    const auto kind =
        find_any({"table", "view", "schema", "macro", "function", "type", "index", "sequence", "secret", "database"});
    command.tag += kind == words.end() ? "" : ' ' + upper_case_of(*kind);
    command.writes = kind != words.end() && !kind->is("secret");
    command.may_return_rows = false;
  } else if (is_any_of(*verb, {"insert", "update", "delete", "merge", "truncate", "comment", "copy"})) {
    command.writes = !verb->is("copy") || find_any({"to"}) == words.end();
    command.may_return_rows = find_any({"returning"}) != words.end();
  } else if (verb->is("execute")) {
    command.writes = true;
  }
  return command;
}

}  // namespace

Command parse_command(std::span<const Token> tokens) {
  if (tokens.empty()) {
    return {.action = EmptyStatement()};
  }
  if (std::optional<CopyCommand> copy = parse_copy(tokens)) {
    const bool is_from_client = copy->is_from_client;
    return {.action = *std::move(copy), .tag = "COPY", .writes = is_from_client};
  }
  std::optional<Command> own = read_transaction_command(TokenReader(tokens));
  own = own ? own : read_session_command(TokenReader(tokens));
  return own ? *own : read_plain(tokens);
}

}  // namespace merganser::server
