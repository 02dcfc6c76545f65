// Reads a line of --profile back, so that tests assert on what users see.
#pragma once

#include <string>
#include <string_view>

#include "profile/profile.h"

namespace merganser::testing {

[[nodiscard]] Profile read_profile(const std::string& json);

[[nodiscard]] bool used_rule(const JoinProfile& join, std::string_view rule);

// The busiest segment's input plus output rows, as a multiple of the mean.
[[nodiscard]] double imbalance(const JoinProfile& join);

}  // namespace merganser::testing
