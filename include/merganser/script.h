// Cutting SQL text into statements, without parsing it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace merganser {

// The statements of `script`, without their semicolons. Those that hold only comments are left out.
[[nodiscard]] std::vector<std::string> split_statements(std::string_view script);

// An INSERT of one row of VALUES, cut up so that the row can be repeated. The row's text is `pieces`, with the
// parameter named in `parameters` after each piece but the last. The first ? or $1 is named "1".
struct RowInsert {
  std::string head;
  std::vector<std::string> pieces;
  std::vector<std::string> parameters;
};

// Returns nothing unless inserting many such rows at once does what inserting one after another would.
[[nodiscard]] std::optional<RowInsert> as_row_insert(std::string_view statement);

// Whether the last token is a semicolon, outside any string, quoted name or comment.
[[nodiscard]] bool ends_in_complete_statement(std::string_view text);

}  // namespace merganser
