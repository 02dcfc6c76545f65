// A result as a table with borders.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "shell/printer.h"
#include "shell/terminal.h"

namespace merganser::shell {

// On a terminal, the printer shows the first rows and the columns that fit, and counts the rest. Elsewhere it prints
// every value whole: rows go out a page at a time, and a column widens if a later page needs more room.
class TablePrinter final : public Printer {
 public:
  TablePrinter(std::vector<Column> columns, std::optional<std::size_t> screen_columns);

  void add(const Batch& batch, Output& out) override;
  void finish(Output& out) override;
  [[nodiscard]] bool streams() const override { return !screen_columns_; }

 private:
  void keep(std::size_t column, std::string_view text);
  [[nodiscard]] std::vector<std::size_t> narrowest_widths() const;
  void leave_out_columns(std::size_t screen_columns);
  void fit_to_screen(std::size_t screen_columns);
  void put_page(Output& out);
  void put_rule(std::string_view left, std::string_view middle, std::string_view right, Output& out) const;
  void put_row(std::size_t row, Output& out) const;

  std::vector<Column> columns_;
  std::optional<std::size_t> screen_columns_;
  std::vector<std::size_t> widths_;
  std::vector<DisplayText> page_;  // row by row; the first page opens with the names and the types
  bool is_first_page_ = true;
  std::uint64_t row_count_ = 0;
  std::size_t columns_left_out_ = 0;  // One column of dots stands for these columns.
};

}  // namespace merganser::shell
