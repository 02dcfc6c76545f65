// What the Tab key offers.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "merganser/connection.h"

namespace merganser::shell {

struct Completion {
  std::size_t typed_bytes = 0;  // of the word before the cursor, which a choice replaces
  std::vector<std::string> choices;
};

// `statement` is all that has been typed of it, up to the cursor.
[[nodiscard]] Completion complete(std::string_view statement, Connection& connection);

}  // namespace merganser::shell
