// Shows a query that Merganser ran for a statement of the user's, such as a check of keys, as one stage of its profile.
#pragma once

#include <string>

#include "profile/profile.h"

namespace merganser {

void add_follow_up(const Profile& query, const std::string& purpose, Profile& statement);

}  // namespace merganser
