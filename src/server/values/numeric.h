// PostgreSQL's binary form of NUMERIC: digits in base 10,000, with a weight, a sign and a scale.
#pragma once

#include <string>
#include <string_view>

#include "server/wire/bytes.h"

namespace merganser::server {

// `text` is a number such as "-12.50", with no exponent.
void put_numeric(std::string& out, std::string_view text);
// Returns such a text, or "NaN", "Infinity" or "-Infinity".
[[nodiscard]] std::string read_numeric(ByteReader& in);

}  // namespace merganser::server
