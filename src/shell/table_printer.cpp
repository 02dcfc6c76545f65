#include "shell/table_printer.h"

#include <algorithm>
#include <format>
#include <numeric>
#include <utility>

namespace merganser::shell {
namespace {

constexpr std::size_t kHeaderRows = 2;
constexpr std::size_t kPageRows = 10'000;
constexpr std::uint64_t kScreenRows = 100;
constexpr std::size_t kNarrowestCut = 10;  // wide enough for a whole date
constexpr std::size_t kBorderPerColumn = 3;

}  // namespace

TablePrinter::TablePrinter(std::vector<Column> columns, std::optional<std::size_t> screen_columns)
    : columns_(std::move(columns)), screen_columns_(screen_columns), widths_(columns_.size()) {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    keep(column, columns_[column].name);
  }
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    keep(column, columns_[column].type);
  }
}

void TablePrinter::keep(std::size_t column, std::string_view text) {
  widths_[column] = std::max(widths_[column], page_.emplace_back(displayed(text)).columns);
}

void TablePrinter::add(const Batch& batch, Output& out) {
  std::size_t rows = batch.row_count();
  if (screen_columns_) {
    rows = std::min<std::uint64_t>(rows, kScreenRows - std::min(row_count_, kScreenRows));
  }
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      keep(column, batch.text(row, column).value_or("NULL"));
    }
  }
  row_count_ += batch.row_count();
  if (page_.size() >= kPageRows * columns_.size()) {
    put_page(out);
  }
}

void TablePrinter::finish(Output& out) {
  if (screen_columns_) {
    leave_out_columns(*screen_columns_);
    fit_to_screen(*screen_columns_);
  }
  put_page(out);
  put_rule("└", "┴", "┘", out);
  if (screen_columns_ && row_count_ > kScreenRows) {
    out.put(std::format("{} rows, of which the first {} are shown\n", row_count_, kScreenRows));
  } else if (row_count_ != 1) {
    out.put(std::format("{} rows\n", row_count_));
  }
  if (columns_left_out_ > 0) {
    const std::size_t shown = columns_.size() - 1;
    out.put(
        std::format("{} columns, of which {} are shown. To see all: .mode line\n", shown + columns_left_out_, shown));
  }
}

// Returns the least width to which each column may be cut. Numbers are never cut.
std::vector<std::size_t> TablePrinter::narrowest_widths() const {
  std::vector<std::size_t> narrowest;
  narrowest.reserve(widths_.size());
  for (const std::size_t width : widths_) {
    narrowest.push_back(std::min(width, kNarrowestCut));
  }
  for (std::size_t cell = kHeaderRows * columns_.size(); cell < page_.size(); ++cell) {
    const std::size_t column = cell % columns_.size();
    if (columns_[column].is_numeric) {
      narrowest[column] = std::max(narrowest[column], page_[cell].columns);
    }
  }
  return narrowest;
}

// Keeps as many columns as fit at their narrowest, taking them from the left and the right end in turn.
void TablePrinter::leave_out_columns(std::size_t screen_columns) {
  const std::vector<std::size_t> narrowest = narrowest_widths();
  const std::size_t count = columns_.size();
  if (count == 1 || std::reduce(narrowest.begin(), narrowest.end(), (kBorderPerColumn * count) + 1) <= screen_columns) {
    return;
  }
  const DisplayText dots = displayed("…");
  std::size_t first = 1;  // the columns from `first` up to `end` are left out
  std::size_t end = count;
  std::size_t used = narrowest[0] + dots.columns + (2 * kBorderPerColumn) + 1;
  while (true) {
    const bool from_left = first <= count - end;
    used += narrowest[from_left ? first : end - 1] + kBorderPerColumn;
    if (used > screen_columns) {
      break;
    }
    from_left ? ++first : --end;
  }
  columns_left_out_ = end - first;
  const auto replace = [&](auto& items, std::size_t row_start, const auto& stand_in) {
    const auto at = items.begin() + static_cast<std::ptrdiff_t>(row_start + first);
    *at = stand_in;
    items.erase(at + 1, at + static_cast<std::ptrdiff_t>(columns_left_out_));
  };
  for (std::size_t row = page_.size() / count; row > 0; --row) {
    replace(page_, (row - 1) * count, dots);
  }
  replace(columns_, 0, Column{});
  replace(widths_, 0, dots.columns);
}

// Narrows the widest columns until the table fits the screen.
void TablePrinter::fit_to_screen(std::size_t screen_columns) {
  const std::vector<std::size_t> needed = narrowest_widths();
  const std::vector<std::size_t> natural = widths_;
  const std::size_t borders = (kBorderPerColumn * columns_.size()) + 1;
  for (std::size_t limit = screen_columns; limit >= kNarrowestCut; --limit) {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      widths_[column] = std::min(natural[column], std::max(limit, needed[column]));
    }
    if (std::reduce(widths_.begin(), widths_.end(), borders) <= screen_columns) {
      break;
    }
  }
  for (std::size_t cell = 0; cell < page_.size(); ++cell) {
    const std::size_t width = widths_[cell % columns_.size()];
    if (page_[cell].columns > width) {
      page_[cell] = displayed(page_[cell].text, width);
    }
  }
}

void TablePrinter::put_page(Output& out) {
  if (is_first_page_) {
    put_rule("┌", "┬", "┐", out);
  }
  for (std::size_t row = 0; row * columns_.size() < page_.size(); ++row) {
    if (is_first_page_ && row == kHeaderRows) {
      put_rule("├", "┼", "┤", out);
    }
    put_row(row, out);
  }
  is_first_page_ = false;
  page_.clear();
}

void TablePrinter::put_rule(std::string_view left, std::string_view middle, std::string_view right, Output& out) const {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    out.put(column == 0 ? left : middle);
    for (std::size_t i = 0; i < widths_[column] + 2; ++i) {
      out.put("─");
    }
  }
  out.put(right);
  out.put('\n');
}

void TablePrinter::put_row(std::size_t row, Output& out) const {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const DisplayText& cell = page_[(row * columns_.size()) + column];
    const std::size_t padding = widths_[column] - cell.columns;
    const std::size_t before = columns_[column].is_numeric ? padding : 0;
    out.put("│");
    out.pad(before + 1);
    out.put(cell.text);
    out.pad(padding - before + 1);
  }
  out.put("│\n");
}

}  // namespace merganser::shell
