// Keeps passwords and keys out of error messages and profiles.

#pragma once

#include <string>
#include <string_view>

#include "client/sql/tokens.h"

namespace merganser {

// `message` without the values of `statement`, if that may hold a secret, and without the keys of any URL.
// The statement need not parse: a mistyped one is the likeliest to be quoted.
[[nodiscard]] std::string without_secrets(std::string message, std::string_view statement);
// The statement itself in that form.
[[nodiscard]] std::string shown_sql(std::string_view statement, const std::vector<Token>& tokens);

}  // namespace merganser
