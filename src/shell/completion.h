// What the Tab key offers.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "merganser/connection.h"

namespace merganser::shell {

struct Completion {
  std::size_t typed_bytes = 0;  // the length of the word before the cursor, which a choice replaces
  std::vector<std::string> choices;
  bool is_quoted = false;  // The cursor is in a string, a quoted name or a comment, where a tab is text.
};

// `statement` is everything typed of the statement up to the cursor, and `rest` is the line after the cursor.
[[nodiscard]] Completion complete(std::string_view statement, std::string_view rest, Connection& connection);

}  // namespace merganser::shell
