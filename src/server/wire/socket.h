// TCP, with or without TLS. Each client has a thread of its own, so reads and writes simply wait.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace merganser::server {

class Disconnected : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "The client has gone"; }
};

class Socket {
 public:
  struct State;
  explicit Socket(std::unique_ptr<State> state);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  Socket(Socket&&) = delete;
  Socket& operator=(Socket&&) = delete;
  ~Socket();

  // These three throw Disconnected.
  [[nodiscard]] std::size_t read_some(std::span<char> buffer);
  void write(std::string_view bytes);
  void start_tls();
  [[nodiscard]] bool offers_tls() const;
  [[nodiscard]] bool uses_tls() const;

  // Any thread may call these. A read that waits then fails, and after stop_writing() so does a write.
  [[nodiscard]] bool has_hung_up() const;
  void stop_reading() const;
  void stop_writing() const;

 private:
  std::unique_ptr<State> state_;
};

class Listener {
 public:
  // Throws UsageError if the address or the files cannot be used. The files are empty for no TLS.
  Listener(const std::string& host, std::uint16_t port, const std::string& certificate_file,
           const std::string& key_file);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  Listener(Listener&&) = delete;
  Listener& operator=(Listener&&) = delete;
  ~Listener();

  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] std::uint16_t port() const;
  void start();
  // Returns null once stop() has been called, which any thread may do. The listener must outlive its sockets.
  [[nodiscard]] std::unique_ptr<Socket> accept();
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace merganser::server
