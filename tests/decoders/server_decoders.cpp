#include "decoders/server_decoders.h"

#include "server/copy/row_parser.h"
#include "server/values/numeric.h"
#include "server/wire/client_messages.h"

namespace merganser::testing {
namespace {

using namespace std::string_view_literals;

std::vector<Bytes> inputs_of(std::initializer_list<std::string_view> texts) {
  std::vector<Bytes> inputs;
  for (const std::string_view text : texts) {
    inputs.emplace_back(text.begin(), text.end());
  }
  return inputs;
}

template <void (*Read)(char, std::string_view)>
bool server_accepts(const Bytes& input) {
  const std::string text(input.begin(), input.end());
  try {
    server::ByteReader in(text, server::kProtocolViolation);
    const char kind = in.number<char>();
    Read(kind, in.rest());
    return true;
  } catch (const server::PgError&) {
    return false;
  }
}

void read_client_bytes(char kind, std::string_view body) {
  if (kind == 0) {
    static_cast<void>(server::parse_first_message(body));
  } else if (kind == 1) {
    server::ByteReader in(body, server::kBadBinary);
    static_cast<void>(server::read_numeric(in));
  } else {
    static_cast<void>(server::parse_client_message(kind, body));
  }
}

void read_copy_bytes(char kind, std::string_view data) {
  const server::CopyCommand copy{.format = static_cast<server::CopyFormat>(static_cast<std::uint8_t>(kind) % 3)};
  // Small pieces put the ends of messages everywhere.
  server::RowParser parser(copy, [&] {
    const std::string_view piece = data.substr(0, 2);
    data.remove_prefix(piece.size());
    return piece;
  });
  for (std::vector<server::CopyField> row; parser.read(row);) {
  }
}

}  // namespace

Decoder client_decoder() {
  return {"client", server_accepts<read_client_bytes>,
          inputs_of({"\0\0\3\0\0user\0ann\0\0"sv, "\1\0\2\0\0\0\0\0\2\0\14\23\210"sv, "QSELECT 1\0"sv,
                     "Pname\0SELECT $1\0\0\1\0\0\0\27"sv, "B\0name\0\0\1\0\1\0\2\0\0\0\1x\377\377\377\377\0\0"sv,
                     "DPportal\0"sv, "E\0\0\0\0\5"sv})};
}

Decoder copy_decoder() {
  return {"copy", server_accepts<read_copy_bytes>,
          inputs_of({"\0a\t\\N\t\\x41\\101\\n\r\n\\.\n"sv, "\1\"a\"\"b\"\t\"c\nd\"\n"sv,
                     "\2PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0\0\2\0\0\0\1x\377\377\377\377\377\377"sv}),
          /*may_end_early=*/true};
}

}  // namespace merganser::testing
