// docs/limits.md states these.
#pragma once

#include <chrono>
#include <cstddef>

namespace merganser::server {

inline constexpr std::size_t kMaxSessions = 1024;
// Beside the sessions, so that a cancel request still gets in when the server is full.
inline constexpr std::size_t kMaxUnauthenticated = 256;
inline constexpr std::chrono::seconds kTimeToAuthenticate{10};
inline constexpr std::size_t kMaxBytesBeforeAuthentication = 10'000;
inline constexpr std::size_t kMaxMessageBytes = std::size_t{64} << 20;
// Prepared statements and portals of one session, each.
inline constexpr std::size_t kMaxNamedObjects = 10'000;
// How soon a deadline, or a client that has gone, is noticed.
inline constexpr std::chrono::milliseconds kWatchInterval{20};
inline constexpr std::size_t kRememberedQueries = 1'000;
inline constexpr std::size_t kRememberedSqlBytes = 16 << 10;

}  // namespace merganser::server
