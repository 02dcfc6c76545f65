#include "server/copy/copy_out.h"

#include "server/values/column_writer.h"

namespace merganser::server {
namespace {

void put_escaped(std::string_view text, const CopyCommand& copy, std::string& out) {
  constexpr std::string_view kControls = "\b\t\n\v\f\r";
  for (const char c : text) {
    if (c >= kControls.front() && c <= kControls.back()) {
      out += '\\';
      out += std::string_view("btnvfr")[static_cast<std::size_t>(c - kControls.front())];
    } else {
      out.append(c == '\\' || c == copy.delimiter ? 1 : 0, '\\');
      out += c;
    }
  }
}

void put_csv(std::string_view text, bool forces_quotes, const CopyCommand& copy, std::string& out) {
  const auto is_special = [&](char c) { return c == copy.delimiter || c == copy.quote || c == '\n' || c == '\r'; };
  if (!forces_quotes && text != copy.null && text != "\\." && std::ranges::none_of(text, is_special)) {
    out += text;
    return;
  }
  out += copy.quote;
  for (const char c : text) {
    out.append(c == copy.quote || c == copy.escape ? 1 : 0, copy.escape);
    out += c;
  }
  out += copy.quote;
}

void put_field(std::string_view text, bool forces_quotes, const CopyCommand& copy, std::string& out) {
  copy.format == CopyFormat::kCsv ? put_csv(text, forces_quotes, copy, out) : put_escaped(text, copy, out);
}

class LineWriter {
 public:
  LineWriter(const CopyCommand& copy, const std::vector<Field>& fields) : copy_(copy), fields_(fields) {
    for (const Field& field : fields) {
      forces_quotes_.push_back(names_column(copy.force_quote, field.name));
    }
  }

  void write_header(std::string& out) const {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      put_field(fields_[i].name, false, copy_, out);
      out += end_of_field(i);
    }
  }

  void write(const std::vector<ColumnWriter>& columns, duckdb::idx_t row, std::string& out) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].is_null(row)) {
        out += copy_.null;
      } else {
        text_.clear();
        columns[i].write(row, text_);
        put_field(text_, forces_quotes_[i], copy_, out);
      }
      out += end_of_field(i);
    }
  }

 private:
  [[nodiscard]] char end_of_field(std::size_t i) const { return i + 1 == fields_.size() ? '\n' : copy_.delimiter; }

  const CopyCommand& copy_;
  const std::vector<Field>& fields_;
  std::vector<bool> forces_quotes_;
  std::string text_;
};

}  // namespace

// Clients count on one row to a message, with the binary format's header in the first.
std::uint64_t copy_out(const CopyCommand& copy, RowFeed& feed, const std::vector<Field>& fields, Backend& backend,
                       Channel& channel) {
  if (!feed.returns_rows()) {
    throw PgError(kNotSupported, "COPY needs a statement that returns rows");
  }
  announce_copy('H', copy, fields.size(), channel);
  const bool is_binary = copy.format == CopyFormat::kBinary;
  LineWriter lines(copy, fields);
  if (copy.has_header && !is_binary) {
    channel.send('d', [&](std::string& out) { lines.write_header(out); });
  }
  bool needs_signature = is_binary;
  const auto sign = [&](std::string& out) {
    if (std::exchange(needs_signature, false)) {
      out.append(kCopySignature).append(2 * sizeof(std::int32_t), '\0');
    }
  };
  const std::uint64_t count =
      feed.take(RowFeed::kAllRows, [&](duckdb::DataChunk& chunk, duckdb::idx_t, duckdb::idx_t end) {
        std::vector<ColumnWriter> columns;
        columns.reserve(fields.size());
        for (std::size_t i = 0; i < fields.size(); ++i) {
          columns.emplace_back(chunk.data[i], end, fields[i].type, is_binary, backend.session().context());
        }
        for (duckdb::idx_t row = 0; row < end; ++row) {
          channel.send('d', [&](std::string& out) {
            sign(out);
            is_binary ? write_row(columns, row, out) : lines.write(columns, row, out);
          });
        }
      });
  if (is_binary) {
    channel.send('d', [&](std::string& out) {
      sign(out);
      put(out, std::int16_t{-1});
    });
  }
  channel.send('c');
  return count;
}

}  // namespace merganser::server
