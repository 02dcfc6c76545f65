// One SQL value, as a parameter or a cell of a result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace merganser {

using Null = std::monostate;
using Blob = std::vector<std::byte>;

// Types with no alternative here, such as DECIMAL, DATE and LIST, are read as their text. Parameter gives them
// to a statement.
using Value = std::variant<Null, bool, std::int64_t, std::uint64_t, double, std::string, Blob>;

}  // namespace merganser
