// Puts SQL together from fragments.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace merganser::fuzz {

// Replaces $0 to $9. The parts are a braced list, so they are evaluated in order, and so are any dice in them.
inline std::string fill(std::string_view pattern, std::initializer_list<std::string> parts) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '$') {
      text += parts.begin()[pattern[++at] - '0'];
    } else {
      text += pattern[at];
    }
  }
  return text;
}

}  // namespace merganser::fuzz
