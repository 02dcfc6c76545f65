// Names one statement of a client that tries it again when a segment is lost.
#pragma once

#include <string>
#include <string_view>

namespace merganser {

struct Attempt {
  std::string key{};  // the same in each attempt; empty if the statement will not be tried again
  bool is_repeat = false;
};

// The client calls this. The key names its process too.
[[nodiscard]] std::string make_attempt_key();
[[nodiscard]] bool is_attempt_key(std::string_view text);
// Whether the key's client is known to have ended. That can be told only on the client's own machine.
[[nodiscard]] bool client_has_ended(std::string_view key);

}  // namespace merganser
