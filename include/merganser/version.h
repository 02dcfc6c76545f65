#pragma once

#include <string_view>

namespace merganser {

[[nodiscard]] std::string_view version();
[[nodiscard]] std::string_view duckdb_version();

}  // namespace merganser
