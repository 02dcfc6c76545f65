// COPY … TO STDOUT.
#pragma once

#include "server/session/prepared.h"

namespace merganser::server {

// Returns the number of rows.
std::uint64_t copy_out(const CopyCommand& copy, RowFeed& feed, const std::vector<Field>& fields, Backend& backend,
                       Channel& channel);

}  // namespace merganser::server
