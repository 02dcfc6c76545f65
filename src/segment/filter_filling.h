// Sets the bits of run-time filters for the keys in this segment's part of a hold.
#pragma once

#include "adapt/bloom_filters.h"
#include "segment/query_parts.h"

namespace merganser {

[[nodiscard]] adapt::BloomFilters fill_filters(const QueryParts& query, FillFilters command);

}  // namespace merganser
