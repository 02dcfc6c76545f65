#include "server/session/portal.h"

#include <format>

#include "server/values/column_writer.h"

namespace merganser::server {

void Portal::start(Backend& backend) {
  if (!feed) {
    feed = statement->start(values, value_formats, backend);
    fields = statement->fields_for(*feed, backend);
  }
}

std::uint64_t Portal::send_rows(std::uint64_t most_rows, const Formats& formats, Backend& backend,
                                Channel& channel) const {
  check_formats(formats, fields.size());
  return feed->take(most_rows, [&](duckdb::DataChunk& chunk, duckdb::idx_t first, duckdb::idx_t end) {
    chunk.Flatten();
    std::deque<duckdb::Vector> slices;
    std::vector<ColumnWriter> writers;
    writers.reserve(fields.size());
    for (std::size_t i = 0; i < fields.size(); ++i) {
      writers.emplace_back(slices.emplace_back(chunk.data[i], first, end), end - first, fields[i].type,
                           formats.is_binary(i), backend.session().context());
    }
    for (duckdb::idx_t row = 0; row < end - first; ++row) {
      channel.send('D', [&](std::string& out) { write_row(writers, row, out); });
    }
  });
}

void send_description(const std::vector<Field>& fields, const Formats& formats, Channel& channel) {
  if (fields.empty()) {
    return channel.send('n');
  }
  check_formats(formats, fields.size());
  channel.send('T', [&](std::string& out) {
    put(out, static_cast<std::int16_t>(fields.size()));
    for (std::size_t i = 0; i < fields.size(); ++i) {
      put_string(out, fields[i].name);
      put(out, Oid{0});           // the table that it comes from
      put(out, std::int16_t{0});  // and its place there
      put(out, fields[i].type.oid());
      put(out, fields[i].type.is_array ? std::int16_t{-1} : fields[i].type.scalar->bytes);
      put(out, fields[i].modifier);
      put(out, static_cast<std::int16_t>(formats.is_binary(i) ? 1 : 0));
    }
  });
}

}  // namespace merganser::server
