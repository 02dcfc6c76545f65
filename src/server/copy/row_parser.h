// Cuts the bytes of a COPY … FROM STDIN into rows and fields.
#pragma once

#include <functional>

#include "server/copy/copy_command.h"

namespace merganser::server {

struct CopyField {
  std::string bytes;
  bool is_null = false;
  bool was_quoted = false;
};

// Throws a PgError if the bytes are malformed.
class RowParser {
 public:
  // `more` gives the next bytes, which stay valid until it is called again. It gives none at the end.
  RowParser(const CopyCommand& copy, std::function<std::string_view()> more) : copy_(copy), more_(std::move(more)) {}

  // Returns false at the end. A blank line has no field.
  [[nodiscard]] bool read(std::vector<CopyField>& row);
  // Counts rows from 1, with the header.
  [[nodiscard]] std::uint64_t line() const { return line_; }

 private:
  static constexpr int kEnd = -1;

  int peek();
  int get();
  bool skip(char wanted);
  std::string exactly(std::size_t count);
  template <class Number>
  Number number();

  void read_start();
  bool read_binary(std::vector<CopyField>& row);
  bool read_line(std::vector<CopyField>& row);
  void read_text_field(CopyField& field);
  void read_csv_field(CopyField& field);
  char read_escape(int first, std::string& raw);
  bool at_field_end();

  const CopyCommand& copy_;
  std::function<std::string_view()> more_;
  std::string_view unread_;
  std::string start_;  // holds the first bytes, while we look for a byte order mark
  bool is_at_end_ = false;
  std::uint64_t line_ = 0;
  std::size_t row_bytes_ = 0;
};

}  // namespace merganser::server
