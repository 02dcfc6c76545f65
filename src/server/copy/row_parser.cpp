#include "server/copy/row_parser.h"

#include <charconv>
#include <format>

#include "server/limits.h"
#include "server/wire/bytes.h"

namespace merganser::server {

int RowParser::peek() {
  if (unread_.empty() && !is_at_end_) {
    unread_ = more_();
    is_at_end_ = unread_.empty();
  }
  return unread_.empty() ? kEnd : static_cast<unsigned char>(unread_[0]);
}

int RowParser::get() {
  const int byte = peek();
  unread_.remove_prefix(byte == kEnd ? 0 : 1);
  if (++row_bytes_ > kMaxMessageBytes) {
    throw PgError(kLimitExceeded, std::format("A row may have {} bytes", kMaxMessageBytes));
  }
  return byte;
}

bool RowParser::skip(char wanted) { return peek() == static_cast<unsigned char>(wanted) && get() != kEnd; }

std::string RowParser::exactly(std::size_t count) {
  std::string bytes;
  while (bytes.size() < count) {
    const int byte = get();
    if (byte == kEnd) {
      throw PgError(kBadCopyFormat, "The data ends within a row");
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

template <class Number>
Number RowParser::number() {
  return ByteReader(exactly(sizeof(Number)), kBadCopyFormat).number<Number>();
}

void RowParser::read_start() {
  if (copy_.format == CopyFormat::kBinary) {
    if (exactly(kCopySignature.size()) != kCopySignature || number<std::uint32_t>() >> 16U != 0) {
      throw PgError(kBadCopyFormat, "The data is not in COPY's binary format");
    }
    exactly(number<std::uint32_t>());
    return;
  }
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  while (start_.size() < kMark.size() && peek() != kEnd) {
    start_ += std::exchange(unread_, {});
  }
  unread_ = std::string_view(start_).substr(start_.starts_with(kMark) ? kMark.size() : 0);
}

bool RowParser::read(std::vector<CopyField>& row) {
  if (line_++ == 0) {
    read_start();
  }
  row.clear();
  row_bytes_ = 0;
  if (peek() == kEnd) {
    return false;
  }
  return copy_.format == CopyFormat::kBinary ? read_binary(row) : read_line(row);
}

bool RowParser::read_binary(std::vector<CopyField>& row) {
  const auto count = number<std::int16_t>();
  if (count == -1 && peek() != kEnd) {
    throw PgError(kBadCopyFormat, "There is data after the end marker");
  }
  for (int i = 0; i < count; ++i) {
    const auto length = number<std::int32_t>();
    row.push_back({.bytes = length == -1 ? "" : exactly(static_cast<std::uint32_t>(length)), .is_null = length == -1});
  }
  return count != -1;
}

bool RowParser::at_field_end() {
  const int next = peek();
  return next == kEnd || next == '\n' || next == '\r' || next == static_cast<unsigned char>(copy_.delimiter);
}

bool RowParser::read_line(std::vector<CopyField>& row) {
  const bool is_blank = peek() == '\n' || peek() == '\r';
  if (!is_blank) {
    do {
      copy_.format == CopyFormat::kCsv ? read_csv_field(row.emplace_back()) : read_text_field(row.emplace_back());
    } while (skip(copy_.delimiter));
  }
  skip('\r');
  skip('\n');
  // Older versions of psql pass on the line that ends their input. Anywhere else, it is data.
  return row.size() != 1 || row[0].was_quoted || row[0].bytes != "\\." || peek() != kEnd;
}

// `raw` gains the further characters that the escape takes.
char RowParser::read_escape(int first, std::string& raw) {
  const bool is_hex = first == 'x' && std::isxdigit(peek()) != 0;
  const auto is_octal = [](int c) { return c >= '0' && c <= '7'; };
  if (!is_hex && !is_octal(first)) {
    const std::size_t control = std::string_view("btnvfr").find(static_cast<char>(first));
    return static_cast<char>(control == std::string_view::npos ? first : '\b' + static_cast<int>(control));
  }
  std::string digits(is_hex ? 0 : 1, static_cast<char>(first));
  while (is_hex ? digits.size() < 2 && std::isxdigit(peek()) != 0 : digits.size() < 3 && is_octal(peek())) {
    digits += static_cast<char>(get());
    raw += digits.back();
  }
  return static_cast<char>(std::stoi(digits, nullptr, is_hex ? 16 : 8));
}

void RowParser::read_text_field(CopyField& field) {
  std::string raw;  // The text for NULL is compared before its escapes are read.
  while (!at_field_end()) {
    char c = static_cast<char>(get());
    raw += c;
    if (c == '\\' && peek() != kEnd) {
      const int first = get();
      raw += static_cast<char>(first);
      field.was_quoted = first != '.';
      c = read_escape(first, raw);
    }
    field.bytes += c;
  }
  field.is_null = raw == copy_.null;
  field.bytes = raw == "\\." ? raw : std::move(field.bytes);
}

void RowParser::read_csv_field(CopyField& field) {
  for (bool is_in_quotes = false; is_in_quotes || !at_field_end();) {
    const int byte = get();
    const char c = static_cast<char>(byte);
    if (byte == kEnd) {
      throw PgError(kBadCopyFormat, "A quoted field is not closed");
    }
    if (is_in_quotes && c == copy_.escape && skip(copy_.quote)) {
      field.bytes += copy_.quote;
    } else if (c == copy_.quote) {
      is_in_quotes = !is_in_quotes;
      field.was_quoted = true;
    } else {
      field.bytes += c;
      static_cast<void>(is_in_quotes && c == copy_.escape && skip(copy_.escape));
    }
  }
  field.is_null = !field.was_quoted && field.bytes == copy_.null;
}

}  // namespace merganser::server
