#include "shell/printer.h"

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "shell/table_printer.h"
#include "shell/terminal.h"

namespace merganser::shell {
namespace {

class CsvPrinter final : public Printer {
 public:
  explicit CsvPrinter(std::vector<Column> columns) : columns_(std::move(columns)) {}

  void add(const Batch& batch, Output& out) override {
    put_header_once(out);
    for (std::size_t row = 0, rows = batch.row_count(); row < rows; ++row) {
      for (std::size_t column = 0; column < columns_.size(); ++column) {
        if (column > 0) {
          out.put(',');
        }
        if (const auto text = batch.text(row, column)) {
          put_field(*text, out);
        }
      }
      out.put('\n');
    }
  }

  void finish(Output& out) override { put_header_once(out); }

 private:
  // The empty string is quoted, to tell it from NULL.
  static void put_field(std::string_view text, Output& out) {
    const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
    if (!text.empty() && std::ranges::none_of(text, is_special)) {
      out.put(text);
      return;
    }
    out.put('"');
    for (const char c : text) {
      if (c == '"') {
        out.put(c);
      }
      out.put(c);
    }
    out.put('"');
  }

  void put_header_once(Output& out) {
    if (std::exchange(has_header_, true)) {
      return;
    }
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (column > 0) {
        out.put(',');
      }
      put_field(columns_[column].name, out);
    }
    out.put('\n');
  }

  std::vector<Column> columns_;
  bool has_header_ = false;
};

class JsonPrinter final : public Printer {
 public:
  void add(const Batch& batch, Output& out) override {
    for (std::size_t row = 0; row < batch.row_count(); ++row) {
      out.put(batch.json(row));
      out.put('\n');
    }
  }
};

// Prints each value on its own line, after its column's name, with an empty line between rows.
class LinePrinter final : public Printer {
 public:
  explicit LinePrinter(const std::vector<Column>& columns) {
    for (const Column& column : columns) {
      name_width_ = std::max(name_width_, names_.emplace_back(displayed(column.name)).columns);
    }
  }

  void add(const Batch& batch, Output& out) override {
    for (std::size_t row = 0; row < batch.row_count(); ++row) {
      if (std::exchange(has_rows_, true)) {
        out.put('\n');
      }
      for (std::size_t column = 0; column < names_.size(); ++column) {
        out.pad(name_width_ - names_[column].columns);
        out.put(names_[column].text);
        out.put(" = ");
        out.put(displayed(batch.text(row, column).value_or("NULL")).text);
        out.put('\n');
      }
    }
  }

 private:
  std::vector<DisplayText> names_;
  std::size_t name_width_ = 0;
  bool has_rows_ = false;
};

class PlanPrinter final : public Printer {
 public:
  void add(const Batch& batch, Output& out) override {
    for (std::size_t row = 0; row < batch.row_count(); ++row) {
      out.put(batch.text(row, 0).value_or(""));
      out.put('\n');
    }
  }
};

}  // namespace

std::unique_ptr<Printer> make_printer(Format format, const Result& result) {
  if (format == Format::kCsv) {
    return std::make_unique<CsvPrinter>(result.columns());
  }
  if (format == Format::kJson) {
    return std::make_unique<JsonPrinter>();
  }
  if (result.kind() == ResultKind::kPlan) {
    return std::make_unique<PlanPrinter>();
  }
  if (format == Format::kLine) {
    return std::make_unique<LinePrinter>(result.columns());
  }
  return std::make_unique<TablePrinter>(result.columns(), terminal_columns(STDOUT_FILENO));
}

}  // namespace merganser::shell
