// The messages that a client sends, in version 3 of PostgreSQL's protocol.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace merganser::server {

using Oid = std::uint32_t;

struct TlsRequest {};
struct GssRequest {};
struct CancelRequest {
  std::int32_t session = 0;
  std::int32_t secret = 0;
};
struct Startup {
  std::uint16_t minor_version = 0;
  std::map<std::string, std::string> parameters{};
};
using FirstMessage = std::variant<TlsRequest, GssRequest, CancelRequest, Startup>;

// No entry means text for all, and one entry holds for all.
struct Formats {
  std::vector<bool> binary{};

  [[nodiscard]] bool is_binary(std::size_t place) const {
    return !binary.empty() && binary[binary.size() == 1 ? 0 : place];
  }
  [[nodiscard]] bool fits(std::size_t count) const { return binary.size() <= 1 || binary.size() == count; }
};

// Throws a PgError unless rows of that many columns can be sent in these formats.
void check_formats(const Formats& formats, std::size_t column_count);

struct SimpleQuery {
  std::string sql;
};
struct Parse {
  std::string statement;
  std::string sql;
  std::vector<Oid> types;  // 0 leaves a parameter's type to the server
};
struct Bind {
  std::string portal;
  std::string statement;
  Formats value_formats;
  std::vector<std::optional<std::string>> values;
  Formats result_formats;
};
struct Named {
  bool is_portal = false;
  std::string name;
};
struct Describe : Named {};
struct Close : Named {};
struct Execute {
  std::string portal;
  std::uint64_t most_rows = 0;  // 0 for all
};
struct Sync {};
struct Flush {};
struct Terminate {};
struct FunctionCall {};
struct CopyData {
  std::string bytes;
};
struct CopyDone {};
struct CopyFail {
  std::string cause;
};
using ClientMessage = std::variant<SimpleQuery, Parse, Bind, Describe, Close, Execute, Sync, Flush, Terminate,
                                   FunctionCall, CopyData, CopyDone, CopyFail>;

// Both take what follows the message's length, and throw a PgError if that is malformed.
[[nodiscard]] FirstMessage parse_first_message(std::string_view body);
[[nodiscard]] ClientMessage parse_client_message(char type, std::string_view body);

}  // namespace merganser::server
