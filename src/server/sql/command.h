// Sorts a client's statement: most are DuckDB's SQL, and the server itself carries out those of PostgreSQL's sessions.
#pragma once

#include <variant>

#include "server/copy/copy_command.h"

namespace merganser::server {

struct TransactionModes {
  std::optional<std::string> isolation{};
  std::optional<bool> is_read_only{};
};

struct PlainStatement {};
struct EmptyStatement {};
struct Ignored {};
struct Begin : TransactionModes {};
struct SetTransaction : TransactionModes {
  bool is_for_session = false;
};
struct EndTransaction {
  bool commits = false;
};
struct Savepoint {};
struct SetSetting {
  std::string name;
  std::optional<std::string> value;  // none resets it
  bool is_local = false;
};
struct ResetAll {};
struct DiscardAll {};
// No name means all.
struct Deallocate {
  std::optional<std::string> name;
};
struct CloseCursor {
  std::optional<std::string> name;
};
struct DeclareCursor {
  std::string name;
  bool is_binary = false;
  bool outlives_transaction = false;
};
struct FetchRows {
  std::string cursor;
  std::uint64_t most_rows = 1;
  bool only_moves = false;
};

struct Command {
  std::variant<PlainStatement, EmptyStatement, Ignored, Begin, SetTransaction, EndTransaction, Savepoint, SetSetting,
               ResetAll, DiscardAll, Deallocate, CloseCursor, DeclareCursor, FetchRows, CopyCommand>
      action{};
  std::string_view sql{};  // what DuckDB runs for it, within the statement's text
  std::string tag{};       // as in "CREATE TABLE", without a count
  bool writes = false;
  bool may_return_rows = false;

  template <class Action>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Action>(action);
  }
};

// Throws a PgError if it is one of the server's own, and is malformed or cannot be done.
[[nodiscard]] Command parse_command(std::span<const Token> tokens);

}  // namespace merganser::server
