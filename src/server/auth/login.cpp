#include "server/auth/login.h"

#include <format>

#include "merganser/error.h"

namespace merganser::server {
namespace {

enum class AuthenticationStep : std::uint8_t { kDone = 0, kSaslStart = 10, kSaslContinue = 11, kSaslFinal = 12 };

void send_step(AuthenticationStep step, std::string_view data, Channel& channel) {
  channel.send('R', [&](std::string& out) {
    put(out, static_cast<std::int32_t>(step));
    out += data;
  });
}

// A client that asks for a later 3.x, or for options of the protocol, is told what it gets instead.
void negotiate_version(const Startup& startup, Channel& channel) {
  std::vector<std::string_view> unknown;
  for (const auto& [name, value] : startup.parameters) {
    if (name.starts_with("_pq_.")) {
      unknown.push_back(name);
    }
  }
  if (startup.minor_version == 0 && unknown.empty()) {
    return;
  }
  channel.send('v', [&](std::string& out) {
    put(out, std::int32_t{3} << 16);
    put(out, static_cast<std::int32_t>(unknown.size()));
    for (const std::string_view name : unknown) {
      put_string(out, name);
    }
  });
}

// Reads "-c name=value --other=value", in which a backslash keeps a space within its word.
void add_options(std::string_view options, Login& login) {
  std::vector<std::string> words(1);
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (options[i] == ' ') {
      words.emplace_back();
    } else {
      words.back() += options[i] == '\\' && i + 1 < options.size() ? options[++i] : options[i];
    }
  }
  for (std::string& word : words) {
    word.erase(0, word.starts_with("-c") || word.starts_with("--") ? 2 : 0);
    if (const std::size_t equals = word.find('='); equals != std::string::npos) {
      std::string name = word.substr(0, equals);
      std::ranges::replace(name, '-', '_');
      login.settings.emplace_back(name, word.substr(equals + 1));
    } else if (!word.empty()) {
      throw PgError(kSyntaxError, std::format("The option \"{}\" is not of the form -c name=value", word));
    }
  }
}

bool knows_password(const Verifier& verifier, Channel& channel) {
  send_step(AuthenticationStep::kSaslStart, std::string(kScramMechanism) + std::string(2, '\0'), channel);
  channel.flush();
  const std::string first = channel.read_password_message();
  ByteReader in(first, kProtocolViolation);
  in.require(in.string() == kScramMechanism, "The server authenticates by SCRAM-SHA-256 alone");
  ScramExchange exchange(verifier);
  send_step(AuthenticationStep::kSaslContinue, exchange.answer_first(in.bytes(in.number<std::uint32_t>())), channel);
  channel.flush();
  const std::optional<std::string> signature = exchange.answer_final(channel.read_password_message());
  if (signature) {
    send_step(AuthenticationStep::kSaslFinal, *signature, channel);
    send_step(AuthenticationStep::kDone, "", channel);
  }
  return signature.has_value();
}

}  // namespace

FirstMessage read_opening(Channel& channel) {
  Socket& socket = channel.socket();
  for (int requests = 0; requests <= 2; ++requests) {
    FirstMessage message = channel.read_first_message();
    const bool wants_tls = std::holds_alternative<TlsRequest>(message);
    if (!wants_tls && !std::holds_alternative<GssRequest>(message)) {
      return message;
    }
    const bool starts_tls = wants_tls && socket.offers_tls() && !socket.uses_tls();
    socket.write(starts_tls ? "S" : "N");
    if (starts_tls) {
      socket.start_tls();
    }
  }
  throw FatalError(kProtocolViolation, "The client keeps asking for encryption");
}

Login authenticate(const Startup& startup, const Users& users, Channel& channel) {
  Login login;
  for (const auto& [name, value] : startup.parameters) {
    if (name == "user") {
      login.user = value;
    } else if (name == "database") {
      login.database = value;
    } else if (name == "options") {
      add_options(value, login);
    } else if (!name.starts_with("_pq_.")) {
      login.settings.emplace_back(name, value);
    }
  }
  login.database = login.database.empty() ? login.user : login.database;
  negotiate_version(startup, channel);
  User user;
  try {
    user = users.find(login.user);
  } catch (const UsageError&) {
    throw PgError("F0000", "The server cannot read its users file");  // The cause is not for strangers.
  }
  if (!knows_password(user.verifier, channel)) {
    throw PgError("28P01", std::format("password authentication failed for user \"{}\"", login.user));
  }
  login.role = user.role;
  return login;
}

}  // namespace merganser::server
