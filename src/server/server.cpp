#include "merganser/server.h"

#include <sys/resource.h>

#include <csignal>
#include <format>
#include <list>
#include <thread>

#include "client/errors.h"
#include "merganser/error.h"
#include "server/limits.h"
#include "server/session/conversation.h"
#include "server/session/sqlstate.h"

namespace merganser {
namespace {

// A session takes a few descriptors, and the usual soft limit is 1,024.
void allow_more_descriptors() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

// Threads that this one starts inherit the mask.
void leave_signals_to_program() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

std::vector<Path> files_to_hide(const ServerOptions& options) {
  std::vector<Path> files;
  for (const std::string& file : {options.users_file, options.tls_key_file}) {
    if (!file.empty()) {
      files.push_back(std::filesystem::weakly_canonical(std::filesystem::absolute(file)));
    }
  }
  return files;
}

// Twice the threads keeps the cores busy while some statements plan or wait, and leaves room for a short one.
std::size_t automatic_query_limit(const Session& session) {
  constexpr std::size_t kBytesPerQuery = 256 << 20;
  const std::size_t by_cores = 2 * static_cast<std::size_t>(session.group()->default_threads);
  const std::size_t by_memory = session.context().db->config.options.maximum_memory / kBytesPerQuery;
  return std::clamp<std::size_t>(by_memory, 2, std::max<std::size_t>(by_cores, 4));
}

ServerOptions checked(const ServerOptions& options) {
  if (options.tls_certificate_file.empty() != options.tls_key_file.empty()) {
    throw UsageError("TLS needs both a certificate and its key");
  }
  return options;
}

}  // namespace

class Server::State {
 public:
  State(std::shared_ptr<Session> first, const ServerOptions& options)
      : first_(std::move(first)),
        host_(options.host),
        users_(checked(options)),
        listener_(options.host, options.port, options.tls_certificate_file, options.tls_key_file),
        needs_tls_(!listener_.is_loopback() && !options.insecure),
        service_{.group = first_->group(),
                 .hidden_files = files_to_hide(options),
                 .activity = server::Activity(automatic_query_limit(*first_))} {
    if (needs_tls_ && options.tls_certificate_file.empty()) {
      throw UsageError(std::format(
          "{} is not a loopback address, so it needs TLS (--tls-cert and --tls-key), or else --insecure", host_));
    }
    service_.activity.set_limit(first_->settings().max_running_queries);
    allow_more_descriptors();
    listener_.start();
    watcher_ = std::jthread([this](const std::stop_token& stop) { watch_clients(stop); });
    acceptor_ = std::jthread([this] { accept_clients(); });
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  State(State&&) = delete;
  State& operator=(State&&) = delete;
  ~State() { stop({}); }

  [[nodiscard]] std::uint16_t port() const { return listener_.port(); }
  [[nodiscard]] const Session& first_session() const { return *first_; }

  [[nodiscard]] std::string greeting() const {
    const std::optional<std::string>& password = users_.random_password();
    const std::string host = host_.find(':') == std::string::npos ? host_ : '[' + host_ + ']';
    return (password ? std::format("the password of the user {} is {}\n", server::kDefaultUser, *password) : "") +
           std::format("listening on {}:{}\n", host, port());
  }

  void stop(std::chrono::milliseconds patience) {
    listener_.stop();
    std::unique_lock lock(mutex_);
    is_stopping_ = true;
    const auto try_on_all = [&](std::chrono::milliseconds wait, const auto& action) {
      for (Visit& visit : visits_) {
        action(visit.client);
      }
      visit_ended_.wait_for(lock, wait, [&] { return visits_.empty(); });
    };
    try_on_all(patience, [](server::Client& client) { client.dismiss(); });
    try_on_all(std::chrono::seconds(1), [](server::Client& client) {
      client.cancel(server::shutdown_error());
      client.socket().stop_reading();
    });
    while (!visits_.empty()) {
      try_on_all(std::chrono::seconds(1), [](server::Client& client) { client.socket().stop_writing(); });
    }
  }

 private:
  enum class Phase : std::uint8_t { kLogin, kSession, kOver };

  struct Visit {
    Visit(std::int32_t id, std::unique_ptr<server::Socket> socket) : client(id, std::move(socket)) {}
    server::Client client;
    Phase phase = Phase::kLogin;
    std::jthread thread;
  };

  [[nodiscard]] std::size_t count_in(Phase phase) const {
    return static_cast<std::size_t>(std::ranges::count(visits_, phase, &Visit::phase));
  }

  void accept_clients() {
    leave_signals_to_program();
    while (std::unique_ptr<server::Socket> socket = listener_.accept()) {
      const std::scoped_lock lock(mutex_);
      if (is_stopping_) {
        return;
      }
      if (count_in(Phase::kLogin) >= server::kMaxUnauthenticated) {
        // The oldest is the least likely to be about to log in, so strangers who only wait cannot keep users out.
        Visit& oldest = *std::ranges::find(visits_, Phase::kLogin, &Visit::phase);
        oldest.client.socket().stop_writing();
        oldest.phase = Phase::kSession;
      }
      last_id_ = last_id_ % INT32_MAX + 1;
      Visit& visit = visits_.emplace_back(last_id_, std::move(socket));
      try {
        visit.thread = std::jthread([this, &visit] { serve(visit); });
      } catch (const std::system_error&) {
        visits_.pop_back();  // The machine has no thread to spare.
      }
    }
  }

  void watch_clients(const std::stop_token& stop) {
    leave_signals_to_program();
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(server::kWatchInterval);
      const std::scoped_lock lock(mutex_);
      if (visits_.remove_if([](const Visit& visit) { return visit.phase == Phase::kOver; }) != 0) {
        visit_ended_.notify_all();
      }
      for (Visit& visit : visits_) {
        visit.client.watch();
      }
    }
  }

  void cancel(const server::CancelRequest& request) {
    const std::scoped_lock lock(mutex_);
    for (Visit& visit : visits_) {
      if (visit.client.id() == request.session && visit.client.secret() == request.secret) {
        visit.client.cancel({server::kCancelled, "canceling statement due to user request"});
      }
    }
  }

  void take_seat(Visit& visit) {
    const std::scoped_lock lock(mutex_);
    if (count_in(Phase::kSession) >= server::kMaxSessions) {
      throw server::PgError("53300",
                            std::format("The server has {} connections, which is its limit", server::kMaxSessions));
    }
    visit.phase = Phase::kSession;
    visit.client.note_authenticated();
  }

  void talk(Visit& visit, server::Channel& channel) {
    const server::FirstMessage opening = server::read_opening(channel);
    if (const auto* request = std::get_if<server::CancelRequest>(&opening)) {
      return cancel(*request);
    }
    if (needs_tls_ && !channel.socket().uses_tls()) {
      throw server::PgError("28000", "The server takes only connections with TLS. Set sslmode to require.");
    }
    const server::Login login = server::authenticate(std::get<server::Startup>(opening), users_, channel);
    take_seat(visit);
    try {
      server::converse(service_, login, visit.client, channel);
    } catch (const server::Disconnected&) {
      visit.client.throw_if_dismissed();
    }
  }

  void serve(Visit& visit) noexcept {
    try {
      server::Channel channel(visit.client.socket());
      try {
        try {
          talk(visit, channel);
        } catch (...) {
          throw server::current_error();
        }
      } catch (const server::PgError& error) {
        channel.send_error("FATAL", error);
        channel.flush();
      }
    } catch (const std::exception&) {
      // Nobody is left to tell.
    }
    visit.client.socket().stop_writing();
    const std::scoped_lock lock(mutex_);
    visit.phase = Phase::kOver;
  }

  std::shared_ptr<Session> first_;
  std::string host_;
  server::Users users_;
  server::Listener listener_;
  bool needs_tls_;
  server::Service service_;

  std::mutex mutex_;
  std::condition_variable visit_ended_;
  std::list<Visit> visits_;
  std::int32_t last_id_ = 0;
  bool is_stopping_ = false;
  std::jthread watcher_;
  std::jthread acceptor_;
};

Server::Server(const Connection& connection, const ServerOptions& options)
    : state_(std::make_unique<State>(ConnectionInternals::session_of(connection), options)) {}

Server::~Server() = default;

std::uint16_t Server::port() const { return state_->port(); }

std::string Server::greeting() const { return state_->greeting(); }

void Server::check_cluster() const {
  try {
    state_->first_session().check_segments();
  } catch (...) {
    rethrow_as_public_error();
  }
}

void Server::stop(std::chrono::milliseconds patience) { state_->stop(patience); }

}  // namespace merganser
