// The session behind one client. It runs one statement at a time, so it parks an open one before it starts another.
#pragma once

#include "client/statements.h"
#include "server/auth/login.h"
#include "server/session/row_feed.h"

namespace merganser::server {

// What all clients of one server share.
struct Service {
  std::shared_ptr<SessionGroup> group;
  std::vector<Path> hidden_files;
  Activity activity;
};

struct UserStatement {
  std::string_view sql;
  std::string_view as_sent;  // for merganser_queries()
  bool skips_queue = false;
  ParameterSource parameters{};
};

class Backend {
 public:
  Backend(Service& service, Login login, std::int32_t id);

  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] const Login& login() const { return login_; }
  [[nodiscard]] std::int32_t id() const { return id_; }
  [[nodiscard]] Activity& activity() const { return service_.activity; }

  // The feed must not outlive the backend.
  [[nodiscard]] std::shared_ptr<RowFeed> start(const UserStatement& statement);
  // These two are for the server's own needs, and are not listed.
  void run(std::string_view sql);
  void inspect(const std::function<void()>& action);

  [[nodiscard]] bool has_schema(const std::string& name);
  [[nodiscard]] std::optional<std::string> setting(const std::string& name) const;

 private:
  void park();

  Service& service_;
  Login login_;
  std::int32_t id_;
  std::shared_ptr<Session> session_;
  std::weak_ptr<RowFeed> latest_;
};

}  // namespace merganser::server
