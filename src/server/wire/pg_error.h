// An error as a client gets it: with one of PostgreSQL's SQLSTATE codes.
#pragma once

#include <stdexcept>
#include <string>

namespace merganser::server {

inline constexpr const char* kProtocolViolation = "08P01";
inline constexpr const char* kNotSupported = "0A000";
inline constexpr const char* kInvalidValue = "22023";
inline constexpr const char* kBadText = "22P02";
inline constexpr const char* kBadBinary = "22P03";
inline constexpr const char* kBadCopyFormat = "22P04";
inline constexpr const char* kSyntaxError = "42601";
inline constexpr const char* kLimitExceeded = "54000";
inline constexpr const char* kCancelled = "57014";
inline constexpr const char* kShuttingDown = "57P01";

// Drivers prepare a statement again when they get this error.
inline constexpr const char* kStalePlan = "cached plan must not change result type";

class PgError : public std::runtime_error {
 public:
  PgError(const char* code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] const char* code() const { return code_; }

 private:
  const char* code_;
};

// The connection cannot go on after this error.
class FatalError : public PgError {
 public:
  using PgError::PgError;
};

}  // namespace merganser::server
