// Text as a terminal shows it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace merganser::shell {

// Call this before any thread starts.
void use_utf8();

// Returns the terminal's width, or nothing if `descriptor` is not a terminal.
[[nodiscard]] std::optional<std::size_t> terminal_columns(int descriptor);

struct DisplayText {
  std::string text;
  std::size_t columns = 0;
};

// Returns `text` on one line, with control characters as escapes. Text that is wider than `most_columns` is cut, and
// ends in an ellipsis.
[[nodiscard]] DisplayText displayed(std::string_view text, std::size_t most_columns = std::string::npos);

}  // namespace merganser::shell
