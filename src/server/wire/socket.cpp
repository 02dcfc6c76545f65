#include "server/wire/socket.h"

#include <poll.h>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ssl.hpp>
#include <asio/write.hpp>
#include <atomic>
#include <format>
#include <optional>
#include <thread>

#include "merganser/error.h"

namespace merganser::server {
namespace {

using asio::ip::tcp;

// A machine that loses its power says nothing, so an idle connection is probed. It counts as gone after two minutes.
void probe_when_idle(tcp::socket& socket) {
  for (const auto& [option, value] :
       {std::pair(TCP_KEEPIDLE, 60), std::pair(TCP_KEEPINTVL, 10), std::pair(TCP_KEEPCNT, 6)}) {
    ::setsockopt(socket.native_handle(), IPPROTO_TCP, option, &value, sizeof value);
  }
  const int on = 1;
  ::setsockopt(socket.native_handle(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  ::setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

}  // namespace

struct Socket::State {
  tcp::socket plain;
  int descriptor;
  asio::ssl::context* tls_settings;
  std::optional<asio::ssl::stream<tcp::socket&>> tls{};
};

Socket::Socket(std::unique_ptr<State> state) : state_(std::move(state)) {}

Socket::~Socket() = default;

std::size_t Socket::read_some(std::span<char> buffer) {
  asio::error_code error = asio::error::interrupted;
  std::size_t count = 0;
  const asio::mutable_buffer into(buffer.data(), buffer.size());
  while (error == asio::error::interrupted) {
    count = state_->tls ? state_->tls->read_some(into, error) : state_->plain.read_some(into, error);
  }
  if (error) {
    throw Disconnected();
  }
  return count;
}

void Socket::write(std::string_view bytes) {
  asio::error_code error;
  const asio::const_buffer from(bytes.data(), bytes.size());
  state_->tls ? asio::write(*state_->tls, from, error) : asio::write(state_->plain, from, error);
  if (error) {
    throw Disconnected();
  }
}

void Socket::start_tls() {
  asio::error_code error;
  if (state_->tls.emplace(state_->plain, *state_->tls_settings).handshake(asio::ssl::stream_base::server, error)) {
    throw Disconnected();
  }
}

bool Socket::offers_tls() const { return state_->tls_settings != nullptr; }

bool Socket::uses_tls() const { return state_->tls.has_value(); }

bool Socket::has_hung_up() const {
  pollfd watched{.fd = state_->descriptor, .events = POLLRDHUP, .revents = 0};
  return ::poll(&watched, 1, 0) > 0;
}

void Socket::stop_reading() const { ::shutdown(state_->descriptor, SHUT_RD); }

void Socket::stop_writing() const { ::shutdown(state_->descriptor, SHUT_RDWR); }

struct Listener::State {
  asio::io_context context;
  tcp::acceptor acceptor{context};
  std::optional<asio::ssl::context> tls_settings;
  tcp::endpoint address;
  std::atomic<bool> is_stopped = false;
};

Listener::Listener(const std::string& host, std::uint16_t port, const std::string& certificate_file,
                   const std::string& key_file)
    : state_(std::make_unique<State>()) {
  try {
    if (!certificate_file.empty()) {
      asio::ssl::context& tls = state_->tls_settings.emplace(asio::ssl::context::tls_server);
      SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
      // A key with a pass phrase would otherwise make OpenSSL ask the terminal for it.
      tls.set_password_callback([](std::size_t, asio::ssl::context::password_purpose) { return std::string(); });
      tls.use_certificate_chain_file(certificate_file);
      tls.use_private_key_file(key_file, asio::ssl::context::pem);
    }
  } catch (const std::system_error& error) {
    throw UsageError(std::format(R"(Cannot use "{}" and "{}" for TLS: {})", certificate_file, key_file, error.what()));
  }
  try {
    const tcp::endpoint wanted =
        *tcp::resolver(state_->context).resolve(host, std::to_string(port), tcp::resolver::passive).begin();
    state_->acceptor.open(wanted.protocol());
    state_->acceptor.set_option(tcp::acceptor::reuse_address(true));
    state_->acceptor.bind(wanted);
    state_->address = state_->acceptor.local_endpoint();
  } catch (const std::system_error& error) {
    throw UsageError(std::format("Cannot listen on {}:{}: {}", host, port, error.code().message()));
  }
}

Listener::~Listener() = default;

bool Listener::is_loopback() const { return state_->address.address().is_loopback(); }

std::uint16_t Listener::port() const { return state_->address.port(); }

void Listener::start() { state_->acceptor.listen(); }

std::unique_ptr<Socket> Listener::accept() {
  while (!state_->is_stopped) {
    asio::error_code error;
    tcp::socket socket = state_->acceptor.accept(error);
    if (!error) {
      probe_when_idle(socket);
      const int descriptor = socket.native_handle();
      return std::make_unique<Socket>(std::make_unique<Socket::State>(
          std::move(socket), descriptor, state_->tls_settings ? &*state_->tls_settings : nullptr));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));  // The process may be out of descriptors for now.
  }
  return nullptr;
}

void Listener::stop() {
  state_->is_stopped = true;
  ::shutdown(state_->acceptor.native_handle(), SHUT_RDWR);
}

}  // namespace merganser::server
