// Cutting SQL text into statements, without parsing it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace merganser {

// The statements of `script`, without their semicolons. Those that hold only comments are left out.
[[nodiscard]] std::vector<std::string> split_statements(std::string_view script);

// Whether the last token is a semicolon, outside any string, quoted name or comment.
[[nodiscard]] bool ends_in_complete_statement(std::string_view text);

}  // namespace merganser
