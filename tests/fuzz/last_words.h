// Makes sure that a crash or a hang still names its query.
#pragma once

#include <string>

namespace merganser::fuzz {

// Prints `text` if the process crashes before the next call. Aborts if that call does not come within a minute.
void set_last_words(const std::string& text);

}  // namespace merganser::fuzz
