// Serves a cluster to clients that speak PostgreSQL's protocol. docs/server.md describes the server.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "merganser/connection.h"

namespace merganser {

enum class Role : std::uint8_t { kReader, kWriter, kAdmin };

struct ServerOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;  // 0 picks a free one
  // Without this file there is one admin, "merganser", with `password`, or else with a random one.
  std::string users_file{};
  std::optional<std::string> password{};
  std::string tls_certificate_file{};
  std::string tls_key_file{};
  bool insecure = false;  // lets an address other than loopback do without TLS
};

// Each client gets a session of `connection`. The server has threads of its own, and any thread may call any member.
class Server {
 public:
  // Accepts clients once it returns. Throws UsageError for options that cannot be used.
  Server(const Connection& connection, const ServerOptions& options);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  Server(Server&&) = delete;
  Server& operator=(Server&&) = delete;
  ~Server();

  [[nodiscard]] std::uint16_t port() const;
  // The lines to show whoever started the server: where it listens, and the password if that is a random one.
  [[nodiscard]] std::string greeting() const;
  // Throws a ClusterError if a segment has been lost, after which the server is of no use.
  void check_cluster() const;
  // Takes no more statements, lets the running ones end for up to `patience`, and cancels the rest.
  void stop(std::chrono::milliseconds patience = std::chrono::seconds(30));

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Adds the user, or replaces one of that name. A new file gets mode 600. A running server sees the change at once.
void add_user(const std::string& users_file, const std::string& name, Role role, const std::string& password);

}  // namespace merganser
