// A profile as JSON, as text and as a web page. Names and values in it may be any bytes.
#pragma once

#include <span>
#include <string>

#include "profile/profile.h"

namespace merganser {

// One line, with no newline at its end.
[[nodiscard]] std::string to_json(const Profile& profile);

// What EXPLAIN prints or, when `analyzed`, EXPLAIN ANALYZE.
[[nodiscard]] std::string to_text(const Profile& profile, bool analyzed);

// One page that needs no script and no other file, with a section for each statement.
[[nodiscard]] std::string to_html(std::span<const Profile> profiles);

}  // namespace merganser
