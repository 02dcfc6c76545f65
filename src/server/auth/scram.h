// SCRAM-SHA-256, as in RFC 5802 and RFC 7677. The server never learns or keeps a password.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace merganser::server {

inline constexpr std::string_view kScramMechanism = "SCRAM-SHA-256";

[[nodiscard]] std::string random_bytes(std::size_t count);
[[nodiscard]] std::string to_base64(std::string_view bytes);

struct Verifier {
  int iterations = 4096;
  std::string salt{};
  std::string stored_key{};
  std::string server_key{};

  [[nodiscard]] static Verifier of_password(const std::string& password);
  // No password fits this one. Its salt follows from the name, so a client cannot tell that there is no such user.
  [[nodiscard]] static Verifier for_unknown_user(const std::string& name, const std::string& server_secret);

  // The text is the one that PostgreSQL keeps.
  [[nodiscard]] static std::optional<Verifier> parse(const std::string& text);
  [[nodiscard]] std::string text() const;
};

// Both steps throw a PgError if the client's message is malformed.
class ScramExchange {
 public:
  explicit ScramExchange(Verifier verifier) : verifier_(std::move(verifier)) {}

  [[nodiscard]] std::string answer_first(std::string_view message);
  // Returns nothing if the client does not know the password.
  [[nodiscard]] std::optional<std::string> answer_final(std::string_view message) const;

 private:
  Verifier verifier_;
  std::string expected_start_;  // of the client's final message
  std::string transcript_;
};

}  // namespace merganser::server
