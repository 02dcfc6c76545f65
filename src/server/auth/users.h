// Who may connect, and in which role. docs/server.md describes the users file.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "merganser/server.h"
#include "server/auth/scram.h"

namespace merganser::server {

struct User {
  Role role = Role::kReader;
  Verifier verifier{};
};

// Any thread may call any member.
class Users {
 public:
  // Throws UsageError if the users file cannot be read.
  explicit Users(const ServerOptions& options);

  // The file is read each time, so a new user needs no restart. Nobody can authenticate as an unknown user.
  [[nodiscard]] User find(const std::string& name) const;
  [[nodiscard]] const std::optional<std::string>& random_password() const { return random_password_; }

 private:
  std::string file_;
  std::map<std::string, User> without_file_;
  std::optional<std::string> random_password_;
  std::string secret_ = random_bytes(32);
};

inline constexpr const char* kDefaultUser = "merganser";

}  // namespace merganser::server
