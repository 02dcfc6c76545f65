// URLs as they may be shown. DuckDB takes keys in a URL's query string, and quotes URLs whole.

#pragma once

#include <string>

namespace merganser {

// `text` with *** for the query string, and for the user and password, of each URL in it.
[[nodiscard]] std::string without_url_keys(const std::string& text);

}  // namespace merganser
