// The benchmark's tables at a hundredth of their size, and its queries on them.
#pragma once

#include <vector>

#include "support/reference.h"

namespace merganser::testing {

inline std::vector<TableSpec> shop_tables() {
  return {{"accounts",
           "SELECT (hash(i) >> 1)::BIGINT AS id, 'acct-' || md5(i::VARCHAR)[:16] AS handle,"
           " (hash(i, 1) % 1000)::INTEGER AS score, (hash(i, 2) % 200)::INTEGER AS region_id FROM range(40000) t(i)"},
          {"logins", "SELECT (hash(i) >> 1)::BIGINT AS id, (i % 3600)::INTEGER AS seconds FROM range(100000) t(i)"},
          {"events",
           "SELECT i AS id, (hash((hash(i, 4) % 44000)::BIGINT) >> 1)::BIGINT AS account_id,"
           " (hash(i, 9) % 10000)::INTEGER AS amount FROM range(400000) t(i)"},
          {"regions", "SELECT i::INTEGER AS id, 'region-' || i AS name FROM range(200) t(i)", 2}};
}

inline constexpr const char* kLooksSmall =
    "SELECT count(*), sum(l.seconds + a.score), max(a.handle) FROM logins l JOIN accounts a ON l.id = a.id"
    " WHERE a.score + 0 < 900";

inline constexpr const char* kLooksLarge =
    "SELECT count(*), sum(e.amount + a.score) FROM events e JOIN accounts a ON e.account_id = a.id"
    " WHERE a.handle LIKE '%ab'";

}  // namespace merganser::testing
