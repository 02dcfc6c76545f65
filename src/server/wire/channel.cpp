#include "server/wire/channel.h"

#include <format>

#include "server/limits.h"
#include "utf8proc_wrapper.hpp"

namespace merganser::server {
namespace {

auto fatal_if_malformed(const auto& parse) {
  try {
    return parse();
  } catch (const PgError& error) {
    throw FatalError(error.code(), error.what());
  }
}

}  // namespace

std::string Channel::read_exactly(std::size_t count, bool reads_ahead) {
  std::string bytes;
  while (bytes.size() < count) {
    if (unread_.empty()) {
      const std::size_t wanted = reads_ahead ? in_.size() : std::min(in_.size(), count - bytes.size());
      unread_ = {in_.data(), socket_.read_some(std::span(in_).first(wanted))};
    }
    const std::string_view part = unread_.substr(0, count - bytes.size());
    bytes += part;
    unread_.remove_prefix(part.size());
  }
  return bytes;
}

std::string Channel::read_body(std::size_t most_bytes, bool reads_ahead) {
  const auto length =
      ByteReader(read_exactly(sizeof(std::uint32_t), reads_ahead), kProtocolViolation).number<std::uint32_t>();
  if (length < sizeof length) {
    throw FatalError(kProtocolViolation, "A message's length is too small");
  }
  if (length - sizeof length > most_bytes) {
    throw FatalError(kLimitExceeded, std::format("A message has {} bytes, and the limit is {}", length, most_bytes));
  }
  return read_exactly(length - sizeof length, reads_ahead);
}

FirstMessage Channel::read_first_message() {
  const std::string body = read_body(kMaxBytesBeforeAuthentication, /*reads_ahead=*/false);
  return fatal_if_malformed([&] { return parse_first_message(body); });
}

std::string Channel::read_password_message() {
  if (read_exactly(1, /*reads_ahead=*/true) != "p") {
    throw FatalError(kProtocolViolation, "The client must authenticate first");
  }
  return read_body(kMaxBytesBeforeAuthentication, /*reads_ahead=*/true);
}

ClientMessage Channel::read_message() {
  const char type = read_exactly(1, /*reads_ahead=*/true)[0];
  const std::string body = read_body(kMaxMessageBytes, /*reads_ahead=*/true);
  return fatal_if_malformed([&] { return parse_client_message(type, body); });
}

void Channel::send_error(std::string_view severity, const PgError& error) {
  // A message may quote bytes of a file or of a statement that are not UTF-8.
  std::string message = error.what();
  duckdb::Utf8Proc::MakeValid(message.data(), message.size());
  send(severity == "WARNING" ? 'N' : 'E', [&](std::string& out) {
    for (const auto& [field, text] :
         {std::pair<char, std::string_view>('S', severity), {'V', severity}, {'C', error.code()}, {'M', message}}) {
      out += field;
      put_string(out, text);
    }
    if (message == kStalePlan) {
      put_string(out, "RRevalidateCachedQuery");
    }
    out += '\0';
  });
}

void Channel::send_parameter(std::string_view name, std::string_view value) {
  send('S', [&](std::string& out) {
    put_string(out, name);
    put_string(out, value);
  });
}

void Channel::flush() {
  socket_.write(out_);
  out_.clear();
  if (out_.capacity() > 4 * kFlushBytes) {
    out_.shrink_to_fit();
  }
}

}  // namespace merganser::server
