// What other threads can do to a client whose own thread is busy: cancel its statement, or send it away.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>

#include "client/session.h"
#include "server/wire/pg_error.h"
#include "server/wire/socket.h"

namespace merganser::server {

class Client {
 public:
  using Clock = std::chrono::steady_clock;

  Client(std::int32_t id, std::unique_ptr<Socket> socket);

  [[nodiscard]] std::int32_t id() const { return id_; }
  [[nodiscard]] std::int32_t secret() const { return secret_; }
  [[nodiscard]] Socket& socket() const { return *socket_; }

  // These are for the client's own thread.
  void note_authenticated();
  // Work can be cancelled. A timeout of zero is none.
  void begin_work(Session& session, std::chrono::milliseconds timeout);
  // Returns why the work was cancelled, if it was.
  std::optional<PgError> end_work();
  // The client is at rest from the server's "ready" to its next message. Throws if the server is stopping.
  void set_at_rest(bool is_at_rest);
  void throw_if_dismissed() const;

  // These are for any thread.
  void cancel(const PgError& cause);
  // Acts on deadlines that have passed, and on a client that has gone.
  void watch();
  // The connection ends once it is at rest.
  void dismiss();

 private:
  void cancel_with_lock(const PgError& cause);

  std::int32_t id_;
  std::int32_t secret_;
  std::unique_ptr<Socket> socket_;

  mutable std::mutex mutex_;
  std::optional<Clock::time_point> login_deadline_;
  std::optional<Clock::time_point> work_deadline_;
  Session* working_ = nullptr;
  std::optional<PgError> cancelled_for_;
  bool is_at_rest_ = true;
  bool is_dismissed_ = false;
};

[[nodiscard]] FatalError shutdown_error();

}  // namespace merganser::server
