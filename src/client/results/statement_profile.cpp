#include "merganser/statement_profile.h"

#include <utility>

#include "profile/profile_format.h"

namespace merganser {

StatementProfile::StatementProfile(std::shared_ptr<const Profile> profile) : profile_(std::move(profile)) {}

double StatementProfile::seconds() const { return profile_->seconds; }

std::string StatementProfile::json() const { return to_json(*profile_); }

std::string StatementProfile::text() const { return to_text(*profile_, /*analyzed=*/true); }

std::string StatementProfile::html() const { return to_html({profile_.get(), 1}); }

}  // namespace merganser
