// What running a statement would change, told from its text.
#pragma once

#include <cstdint>
#include <string_view>

namespace merganser {

enum class StatementEffect : std::uint8_t {
  kNone,         // a query
  kDefinition,   // a setting, secret, view, macro, type or the like: it changes only the session
  kTransaction,  // BEGIN, COMMIT or ROLLBACK
  kOther,        // may change tables or files; or does not parse
};

// `statement` is one statement, as split_statements() cuts them.
[[nodiscard]] StatementEffect effect_of(std::string_view statement);
[[nodiscard]] bool is_rollback(std::string_view statement);

}  // namespace merganser
