#include "server/wire/client_messages.h"

#include <format>

#include "server/wire/bytes.h"

namespace merganser::server {
namespace {

// Requests take the place of a version of the protocol.
constexpr std::uint16_t kRequestMajor = 1234;
constexpr std::uint16_t kCancelMinor = 5678;
constexpr std::uint16_t kTlsMinor = 5679;
constexpr std::uint16_t kGssMinor = 5680;

Formats read_formats(ByteReader& in) {
  Formats formats;
  for (auto count = in.number<std::uint16_t>(); count > 0; --count) {
    const auto code = in.number<std::uint16_t>();
    in.require(code <= 1, "A format is neither text nor binary");
    formats.binary.push_back(code == 1);
  }
  return formats;
}

Parse read_parse(ByteReader& in) {
  Parse parse{.statement = std::string(in.string()), .sql = std::string(in.string()), .types = {}};
  for (auto count = in.number<std::uint16_t>(); count > 0; --count) {
    parse.types.push_back(in.number<Oid>());
  }
  return parse;
}

Bind read_bind(ByteReader& in) {
  Bind bind;
  bind.portal = in.string();
  bind.statement = in.string();
  bind.value_formats = read_formats(in);
  for (auto count = in.number<std::uint16_t>(); count > 0; --count) {
    const auto length = in.number<std::int32_t>();
    bind.values.push_back(length == -1 ? std::nullopt
                                       : std::optional<std::string>(in.bytes(static_cast<std::size_t>(length))));
  }
  in.require(bind.value_formats.fits(bind.values.size()), "Bind has another number of formats than of values");
  bind.result_formats = read_formats(in);
  return bind;
}

Named read_named(ByteReader& in) {
  const char kind = in.number<char>();
  in.require(kind == 'S' || kind == 'P', "A message names neither a statement nor a portal");
  return {.is_portal = kind == 'P', .name = std::string(in.string())};
}

ClientMessage read_message(char type, ByteReader& in) {
  switch (type) {
    case 'Q':
      return SimpleQuery{std::string(in.string())};
    case 'P':
      return read_parse(in);
    case 'B':
      return read_bind(in);
    case 'D':
      return Describe{read_named(in)};
    case 'C':
      return Close{read_named(in)};
    case 'E':
      return Execute{.portal = std::string(in.string()),
                     .most_rows = static_cast<std::uint64_t>(std::max(in.number<std::int32_t>(), 0))};
    case 'S':
      return Sync{};
    case 'H':
      return Flush{};
    case 'X':
      return Terminate{};
    case 'F':
      static_cast<void>(in.rest());
      return FunctionCall{};
    case 'd':
      return CopyData{std::string(in.rest())};
    case 'c':
      return CopyDone{};
    case 'f':
      return CopyFail{std::string(in.string())};
    default:
      throw PgError(kProtocolViolation, std::format("There is no message of type {}", static_cast<int>(type)));
  }
}

}  // namespace

void check_formats(const Formats& formats, std::size_t column_count) {
  if (column_count > INT16_MAX) {
    throw PgError(kLimitExceeded, "A result may have 32,767 columns");
  }
  if (!formats.fits(column_count)) {
    throw PgError(kProtocolViolation, "The client gave formats for another number of columns");
  }
}

FirstMessage parse_first_message(std::string_view body) {
  ByteReader in(body, kProtocolViolation);
  const auto major = in.number<std::uint16_t>();
  const auto minor = in.number<std::uint16_t>();
  if (major == kRequestMajor && minor == kCancelMinor) {
    return CancelRequest{.session = in.number<std::int32_t>(), .secret = in.number<std::int32_t>()};
  }
  if (major == kRequestMajor && (minor == kTlsMinor || minor == kGssMinor)) {
    in.expect_end();
    return minor == kTlsMinor ? FirstMessage(TlsRequest{}) : GssRequest{};
  }
  if (major != 3) {
    throw PgError(kNotSupported, std::format("The server speaks version 3 of the protocol, and not {}", major));
  }
  Startup startup{.minor_version = minor};
  for (std::string name(in.string()); !name.empty(); name = in.string()) {
    startup.parameters[name] = in.string();
  }
  in.expect_end();
  return startup;
}

ClientMessage parse_client_message(char type, std::string_view body) {
  ByteReader in(body, kProtocolViolation);
  ClientMessage message = read_message(type, in);
  in.expect_end();
  return message;
}

}  // namespace merganser::server
