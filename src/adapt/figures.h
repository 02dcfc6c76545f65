// Formats the numbers that appear in the rules' reasons.
#pragma once

#include <string>

namespace merganser::adapt {

[[nodiscard]] std::string time_text(double ms);      // "0.42 ms", "153 ms", "1.9 s"
[[nodiscard]] std::string bytes_text(double bytes);  // "512 B", "127.0 MiB"
[[nodiscard]] std::string rows_text(double rows);    // "3,600,000"
[[nodiscard]] std::string ratio_text(double ratio);  // "2.90x"

}  // namespace merganser::adapt
