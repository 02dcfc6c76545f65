// The SQL of pg_catalog's views and macros. Names are in lower case.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace merganser::server {

[[nodiscard]] std::optional<std::string> pg_view(std::string_view name);
// What follows the name in CREATE MACRO.
[[nodiscard]] std::optional<std::string_view> pg_macro(std::string_view name);
[[nodiscard]] std::vector<std::string> pg_view_names();
[[nodiscard]] std::vector<std::string> pg_macro_names();

}  // namespace merganser::server
