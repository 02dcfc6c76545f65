// Text as a terminal shows it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace merganser::shell {

// Call it before any thread starts.
void use_utf8();

// Empty unless `descriptor` is a terminal.
[[nodiscard]] std::optional<std::size_t> terminal_columns(int descriptor);

struct DisplayText {
  std::string text;
  std::size_t columns = 0;
};

// `text` on one line, with control characters as escapes. If wider than `most_columns`, it ends in an ellipsis.
[[nodiscard]] DisplayText displayed(std::string_view text, std::size_t most_columns = std::string::npos);

}  // namespace merganser::shell
