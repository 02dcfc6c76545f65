// Whole messages to and from one client.
#pragma once

#include <string>
#include <vector>

#include "server/wire/bytes.h"
#include "server/wire/client_messages.h"
#include "server/wire/socket.h"

namespace merganser::server {

// Reading throws a FatalError for a message that is too long or malformed, as the next one could not be found.
class Channel {
 public:
  explicit Channel(Socket& socket) : socket_(socket) {}

  [[nodiscard]] Socket& socket() const { return socket_; }

  // Reads no byte past the message, as those would count as having come through TLS once that starts.
  [[nodiscard]] FirstMessage read_first_message();
  [[nodiscard]] std::string read_password_message();
  [[nodiscard]] ClientMessage read_message();
  // Whether the next message has arrived already, and is of this type.
  [[nodiscard]] bool has_next(char type) const { return unread_.starts_with(type); }

  // `write` appends the message's body to the string that it is given.
  void send(char type, const auto& write) {
    const std::size_t start = out_.size();
    try {
      out_ += type;
      const LengthField length(out_);
      write(out_);
      length.close(/*counts_itself=*/true);
    } catch (...) {
      out_.resize(start);
      throw;
    }
    if (out_.size() >= kFlushBytes) {
      flush();
    }
  }
  void send(char type) {
    send(type, [](std::string&) {});
  }
  // `severity` is "ERROR", "FATAL" or "WARNING".
  void send_error(std::string_view severity, const PgError& error);
  void send_parameter(std::string_view name, std::string_view value);
  void flush();

 private:
  static constexpr std::size_t kFlushBytes = 64 << 10;

  [[nodiscard]] std::string read_exactly(std::size_t count, bool reads_ahead);
  [[nodiscard]] std::string read_body(std::size_t most_bytes, bool reads_ahead);

  Socket& socket_;
  std::vector<char> in_ = std::vector<char>(16 << 10);
  std::string_view unread_;
  std::string out_;
};

}  // namespace merganser::server
